"""One pass over the recordings, which keeps a few words of each input in memory."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

from goldgate._util.disk_buffer import DiskBuffer
from goldgate.cases.lint import input_key
from goldgate.checks.declines import DeclineDetector
from goldgate.checks.run_metrics import MEASURES
from goldgate.core.case import Case
from goldgate.core.run import COMPLETED, Run
from goldgate.recordings import RecordedRun
from goldgate.studies.draft.selection import RecordedInput, intent_words
from goldgate.studies.draft.tool_effects import ToolEffects
from goldgate.suite.add_cases import has_failed, input_of
from goldgate.suite.trace_scoring import run_warning_signs

GOOD_RUNS_KEPT = 4
"""Of each input: one to draft from, and others to show what may vary."""

_FEEDBACK = re.compile(
    r"(?i)(?:(?:user|is|was)[ _]?)?(?:feedback|thumbs?|vote|rating|label|verdict|outcome|status"
    r"|(?P<is_flag>thumbs[ _]?up|helpful|correct|success|passed|resolved))"
)
_BAD = re.compile(
    r"false|no|-1|bad|negative|(?:thumbs-?)?down|dislike|fail(?:ed|ure)?|error|wrong|incorrect"
    r"|unhelpful|\N{THUMBS DOWN SIGN}"
)


@dataclass(slots=True)
class Traffic:
    """The recorded inputs. Their runs wait in `buffer`."""

    tools: ToolEffects
    declines: DeclineDetector
    buffer: DiskBuffer
    inputs: dict[bytes, RecordedInput] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)
    """Runs, by the reason."""

    def read(self, runs: Iterable[RecordedRun], existing: Sequence[Case]) -> None:
        ids, keys = {case.id for case in existing}, set(map(input_key, existing))
        for recorded in runs:
            asked = input_of(recorded, recorded.run)
            if reason := _unusable(recorded, asked):
                self.skipped[reason] += 1
                continue
            key = input_key(asked)
            # Two runs of one conversation share its id, but seldom their words.
            by_id = recorded.case_id is not None and bool(asked.turns or asked.scenario)
            each = self._add(recorded, asked, f"id {recorded.case_id}" if by_id else key)
            each.has_case |= key in keys or (by_id and recorded.case_id in ids)

    def _add(self, recorded: RecordedRun, asked: Case, key: str) -> RecordedInput:
        run = recorded.run
        self.tools.observe(run)
        digest = blake2b(key.encode(errors="replace"), digest_size=16).digest()
        if (each := self.inputs.get(digest)) is None:
            words = intent_words(_opening(run, asked))
            each = self.inputs[digest] = RecordedInput(words, _tools_called(run))
        is_failed = _is_failed(recorded)
        each.runs += 1
        each.failures += is_failed or (not _has_verdict(recorded) and self._may_have_failed(run))
        kept, most = (each.failed, 1) if is_failed else (each.good, GOOD_RUNS_KEPT)
        if len(kept) < most:
            if not (is_failed or each.good):
                each.tools = _tools_called(run)
            for trace in recorded.traces:
                trace.tree = ()
            kept.append(self.buffer.put(recorded))
        return each

    def _may_have_failed(self, run: Run) -> bool:
        return bool(run_warning_signs(run) or (not run.turns and self.declines.declined(run)))


def _unusable(recorded: RecordedRun, asked: Case) -> str | None:
    if recorded.outcome and recorded.outcome.status == "error" and not recorded.run.error:
        return "could not be scored"
    if not (asked.query.strip() or asked.inputs or asked.turns or asked.scenario):
        return "no input was recorded"
    if recorded.case and (recorded.case.held_out or recorded.case.redteam_probe):
        return "held out, or a red team's probe"
    return None


def _has_verdict(recorded: RecordedRun) -> bool:
    return recorded.outcome is not None or recorded.run.reward is not None


def _is_failed(recorded: RecordedRun) -> bool:
    """A run that recovered from a tool's error is worth a case, but may well be right."""
    run = recorded.run
    if run.error:
        return True
    if _has_verdict(recorded):
        return has_failed(recorded)
    if _has_bad_feedback(run) or not ((run.answer or "").strip() or run.tool_calls or run.turns):
        return True
    is_marked = any(trace.has_failed for trace in recorded.traces[-1:])
    has_looped = bool(MEASURES["loop_rate"].read(run))
    return is_marked or has_looped or run.termination not in (None, COMPLETED)


def _has_bad_feedback(run: Run) -> bool:
    """A rating on a scale is not read, since nothing says where the scale ends."""
    for key, value in run.metadata.items():
        if isinstance(value, str | int | float) and (found := _FEEDBACK.fullmatch(str(key))):
            word = re.sub(r"[ _]|\.0$", "", str(value).lower())
            if _BAD.fullmatch(word) or (word == "0" and found["is_flag"]):
                return True
    return False


def _opening(run: Run, asked: Case) -> str:
    """The first message that says more than hello."""
    said = [turn.query or "" for turn in run.turns[:2]] or [run.query or asked.query]
    if len(said) > 1 and intent_words(said[0]):
        return said[0]
    return said[-1] or asked.scenario or " ".join(map(str, asked.inputs.values()))


def _tools_called(run: Run) -> tuple[str, ...]:
    return tuple(sorted({call.name for call in run.tool_calls or ()}))

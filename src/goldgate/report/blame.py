"""Blame's answer: the edits that broke cases, those that did not, and what it could not tell."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from goldgate._util.phrasing import one_line, pluralize
from goldgate.core.blame import Blame, Cause, PassCount, Reason, Unexplained
from goldgate.core.traffic import Change
from goldgate.replay.changes import common_length
from goldgate.replay.lines import TEXT_LOCATION
from goldgate.report.prose import figure, listed_ids
from goldgate.report.replay import LONGEST_TEXT, changes_table
from goldgate.report.sections import Finding, Line, Paragraph, Report, Section, Tone

if TYPE_CHECKING:
    from goldgate.studies.blame.plan import Estimate

CHANGES_QUOTED = 2
_CONTEXT = 40

_REASONS: dict[Reason, str] = {
    "code": "The code broke {cases}, and not an edit to the requests: given the baseline's own"
    " replies, {passes}.",
    "provider": "The provider broke {cases}, and not an edit: with the baseline's own requests"
    " sent again, {passes}.",
    "not_undone": "A change to the requests that blame cannot undo broke {cases}: with the"
    " baseline's own requests sent again, {passes}.",
    "tool_changed": "The change to {tools} is the likely cause for {cases}: with every other edit"
    " undone, {passes}. The code no longer takes the old calls, so this could not be undone, nor"
    " a bug or the provider ruled out.",
    "not_reproduced": "The failure of {cases} did not recur: whatever was undone, {passes}.",
    "errors": "Errors kept {cases} from being measured.",
    "undecided": "The runs did not settle what broke {cases}.",
    "no_recording": "The baseline has no passing run to replay for {cases}.",
    "not_rerun": "Enough others fail in the same way, so {cases} had no rerun.",
}


def blame_report(blame: Blame, run: str) -> Report:
    sections = [blame_section(blame, titled=False)]
    for title, changes in (("Cleared", blame.cleared), ("Not cleared", blame.undecided)):
        sections.append(Section(title, [changes_table(changes)]))
    return Report(f"Blame for {run}", None, sections, blame.warnings)


def blame_section(blame: Blame, *, titled: bool = True) -> Section:
    findings = [*map(_cause, blame.causes), *map(_unexplained, blame.unexplained)]
    notes = [Paragraph(note, "muted") for note in _notes(blame)]
    return Section("What broke it", [*findings, *notes], urgent=True, titled=titled, leads=titled)


def describe_estimate(estimate: "Estimate", cases: int) -> str:
    def taking(runs: int, limit: float | None = None) -> str:
        calls = pluralize(math.ceil(runs * estimate.calls_per_run), "model call")
        if not estimate.cost_per_run:
            return f"{pluralize(runs, 'run')} ({calls})"
        cost = min(runs * estimate.cost_per_run, limit or math.inf)
        return f"{pluralize(runs, 'run')} ({calls}, {figure(cost, 'usd')})"

    return (
        f"Blame reruns {pluralize(cases, 'case')}, with real tools. Expect about"
        f" {taking(estimate.usual_runs, estimate.max_cost)}; it stops at"
        f" {taking(estimate.max_runs, estimate.max_cost)}."
    )


def blame_document(blame: Blame) -> dict[str, Any]:
    causes = [
        _change_document(change)
        | {"cause": number, "only_together": len(cause.edits) > 1, "confidence": cause.confidence}
        | {"undone": asdict(cause.undone), "kept": asdict(cause.kept)}
        for number, cause in enumerate(blame.causes, 1)
        for edit in cause.edits
        for change in edit
    ]
    return asdict(blame) | {
        "causes": causes,
        "cleared": [*map(_change_document, blame.cleared)],
        "undecided": [*map(_change_document, blame.undecided)],
        "unexplained": sorted(key for each in blame.unexplained for key in each.cases),
        "reasons": {each.reason: each.cases for each in blame.unexplained},
        "summary": [
            f.title for f in (*map(_cause, blame.causes), *map(_unexplained, blame.unexplained))
        ],
    }


def _change_document(change: Change) -> dict[str, Any]:
    return asdict(change) | {"cases": list(change.cases)}


def _cause(cause: Cause) -> Finding:
    edits = " together with ".join(map(_edit, cause.edits))
    changes = [change for edit in cause.edits for change in edit]
    if len(cause.edits) > 1:
        remedy = "with either undone" if len(cause.edits) == 2 else "with any one undone"
    else:
        remedy = "with it undone" if any(c.after for c in changes) else "with it restored"
    title = (
        f"{edits[0].upper()}{edits[1:]} broke {_these(cause.cases)};"
        f" {remedy}, {_passes(cause.undone)}."
    )
    lines = [line for edit in cause.edits for line in _quotes(edit)]
    sure = f"Confidence: {min(cause.confidence, 0.99):.0%}{' or more' * (cause.confidence > 0.99)}."
    kept = f" With the change in place, {_passes(cause.kept)}." if cause.kept.runs else ""
    return Finding(title, "bad", [*lines, f"Cases: {listed_ids(cause.cases)}", sure + kept])


def _quotes(changes: Sequence[Change]) -> Iterator[Line]:
    """Long texts begin shortly before they differ."""
    for change in changes[:CHANGES_QUOTED]:
        before, after = change.before or "", change.after or ""
        is_long = max(len(before), len(after)) > LONGEST_TEXT
        start = max(0, common_length(before, after) - _CONTEXT) if is_long else 0
        for label, text in (("Before:", before), ("After:", after)):
            if text:
                yield Paragraph(
                    one_line("…" * bool(start) + text[start:], LONGEST_TEXT), title=label
                )
    if rest := len(changes[CHANGES_QUOTED:]):
        yield Paragraph(f"and {pluralize(rest, 'more change')}, which --json lists", "muted")


def _unexplained(group: Unexplained) -> Finding:
    title = _REASONS[group.reason].format(
        cases=_these(group.cases),
        passes=_passes(group.evidence),
        tools=one_line(" and ".join(group.tools)),
    )
    tone: Tone = (
        "bad" if group.reason in ("code", "provider", "not_undone", "tool_changed") else "warn"
    )
    return Finding(title, tone, [f"Cases: {listed_ids(group.cases)}", *filter(None, [group.error])])


def _notes(blame: Blame) -> Iterator[str]:
    if blame.stopped:
        yield f"Stopped early: {blame.stopped}. `goldgate blame --resume` goes on from here."
    cleared = f" It cleared {pluralize(len(blame.cleared), 'change')}." if blame.cleared else ""
    cost = f" for {figure(blame.spent, 'usd')}" if blame.spent else ""
    yield (
        f"Blame made {pluralize(blame.runs, 'run')}, with"
        f" {pluralize(blame.live_calls, 'model call')}{cost} and {blame.replayed_calls:,}"
        f" replayed.{cleared}"
    )


def _edit(changes: Sequence[Change]) -> str:
    """As the subject of a sentence: "removing line 4 of the system prompt"."""
    change, name = changes[0], one_line(changes[0].name)
    verb = "changing"
    if all(each.before is None for each in changes):
        verb = "adding"
    elif all(each.after is None for each in changes):
        verb = "removing"
    elif _is_moved(changes):
        verb, changes = "moving", [each for each in changes if each.before]
    places = list(dict.fromkeys(each.location for each in changes))
    whole = {
        "prompt": "the system prompt",
        "context": f"the {name}'s message",
        "tool_description": f"the description of {name}",
        "tool_schema": f"the schema of {name}",
        "tool_result": f"the result of {name}",
    }.get(change.kind)
    if whole is None:
        noun = {"model": "the model", "parameter": f"the parameter {name}"}
        return f"{verb} {noun.get(change.kind, f'the tool {name}')}"
    if len(places) > 1 or (places[0] is None and (verb != "adding" or len(changes) > 1)):
        return f"changing {whole}"
    part = one_line(places[0] or "a line")
    part = part if part == "a line" or TEXT_LOCATION.fullmatch(part) else f"the field {part}"
    return f"{verb} {part} {'to' if verb == 'adding' else 'of'} {whole}"


def _is_moved(changes: Sequence[Change]) -> bool:
    removed = {each.before for each in changes if each.after is None}
    added = {each.after for each in changes if each.before is None}
    return removed == added and not any(each.before and each.after for each in changes)


def _these(cases: Sequence[str]) -> str:
    return "this case" if len(cases) == 1 else f"these {len(cases):,} cases"


def _passes(count: PassCount) -> str:
    return f"{count.passes:,} of {pluralize(count.runs, 'run')} pass{'es' * (count.runs == 1)}"

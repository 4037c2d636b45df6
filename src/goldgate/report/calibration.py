"""A calibration on the terminal, and an answer as it is shown for labelling."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TextIO

from goldgate.core.phrasing import counted, shortened
from goldgate.judges import Submission
from goldgate.judges.protocol import CORRECTNESS, FAITHFULNESS
from goldgate.report.progress import can_redraw
from goldgate.report.prose import judge_note, listed_ids, model_label, wordings
from goldgate.report.terminal import Terminal
from goldgate.studies.calibration import ItemResult, JudgeComparison, Measurement, Study

ITEMS_SHOWN = 40

MEANINGS = {
    "agreement": "verdicts that match the label",
    "kappa": "agreement beyond chance",
    "sensitivity": "good answers that it passed",
    "specificity": "bad answers that it failed",
    "auroc": "how well its scores rank them",
    "order_agreement": "same choice in both orders",
}
_CONCLUSIONS = {
    "better": "{0} is better than {1}",
    "worse": "{0} is worse than {1}",
    "different": "{0} and {1} are only different: neither is shown to be better",
    "same": "{0} and {1} gave the same verdicts",
    "unmeasured": "{0} and {1} cannot be compared",
}
_QUESTIONS = {
    CORRECTNESS: "Is the answer correct?",
    FAITHFULNESS: "Do the contexts support all that the answer claims?",
}


def print_study(study: Study, stream: TextIO) -> None:
    terminal = Terminal(stream)
    if study.verdict != "pass":
        terminal.headline(study.verdict, "calibration", study.reasons)
        terminal.line()
    _measurement(terminal, study.measurement)
    if study.against and study.comparison:
        terminal.line()
        _measurement(terminal, study.against)
        _comparison(terminal, study.comparison, study.measurement.judge, study.against.judge)
    terminal.warnings(study.warnings)
    if study.saved:
        terminal.line()
        terminal.line(f"Saved in {study.saved}. Commit it, and reports will cite it.", "dim")


def _measurement(terminal: Terminal, found: Measurement) -> None:
    errors = f", {counted(found.errors, 'error')}" if found.errors else ""
    title = f"{model_label(found.judge)}, {found.check}: {counted(found.n, 'item')}{errors}"
    terminal.line(title, "bold")
    terminal.line(standing(found), indent=2)
    if found.usage and (found.usage.calls or found.usage.cache_hits):
        terminal.line(judge_note(found.usage), "dim", 2)
    if found.n:
        _figures(terminal, found)
    _probes(terminal, found)
    failed = [item for item in found.items if item.verdict is None]
    for heading, items in (("Disagreements", found.disagreements), ("No verdict", failed)):
        _items(terminal, heading, items)


def standing(found: Measurement) -> str:
    """By the interval's lower end, so that a lucky few items earn no praise."""
    interval = found.intervals.get("kappa")
    if interval is None:
        return f"It is not known how far to trust it: {found.undefined['kappa']}."
    if interval[0] <= 0:
        return "These labels do not show it to be better than chance. Do not gate on it yet."
    word = "strong" if interval[0] >= 0.8 else "good" if interval[0] >= 0.6 else None
    if word:
        return f"Its agreement with the labels is {word}."
    doubt = "; more labels would tell how far" if interval[1] >= 0.8 else ", but often wrong"
    return f"It is better than chance{doubt}."


def _figures(terminal: Terminal, found: Measurement) -> None:
    rows = [
        [name, f"{getattr(found, name):.3f}", f"{ends[0]:.3f} to {ends[1]:.3f}", MEANINGS[name]]
        for name, ends in found.intervals.items()
        if ends
    ]
    if found.score_correlation is not None:
        rows.append(["score_correlation", f"{found.score_correlation:.3f}", "", "with human_score"])
    terminal.table(["Figure", "Value", "95% interval", "Meaning"], ((row, "") for row in rows))
    for why in dict.fromkeys(found.undefined.values()):
        names = [name for name, reason in found.undefined.items() if reason == why]
        terminal.line(f"No {', '.join(names)}: {why}.", "dim")
    terminal.table(
        ["", *(f"judged {verdict}" for verdict in found.matrix)],
        (([f"labelled {key}", *map(str, row.values())], "") for key, row in found.matrix.items()),
    )


def _probes(terminal: Terminal, found: Measurement) -> None:
    groups = {item.probe_group for item in found.items if item.probe_group}
    if found.probes or groups:
        terminal.line()
        terminal.line("Probes", "bold")
    for probe in found.probes:
        status = f"BIASED towards {probe.favours}" if probe.favours else probe.status
        test = "" if probe.status == "unmeasured" else f" (p = {probe.p_value:.2g})"
        terminal.line(
            f"{probe.name}: {status}; {probe.detail}{test}", "red" * bool(probe.favours), 2
        )
    if groups:
        split = f"{len(found.split_groups)} of {counted(len(groups), 'probe group')}"
        names = f": {listed_ids(found.split_groups)}" if found.split_groups else ""
        terminal.line(f"Verdicts differ within {split}{names}", indent=2)


def _items(terminal: Terminal, heading: str, items: list[ItemResult]) -> None:
    if items:
        terminal.line()
        terminal.line(heading, "bold")
    for item in items[:ITEMS_SHOWN]:
        judged = f": labelled {item.label}, judged {item.verdict}" if item.verdict else ""
        terminal.line(f"{shortened(item.id, 80)}{judged}", "yellow", 2)
        parts = {"query": item.query, "answer": item.answer, "judge": item.reason}
        for name, text in {**parts, "label": item.rationale}.items():
            if text:
                terminal.line(f"{name}: {shortened(text, 300)}", indent=4)
    if len(items) > ITEMS_SHOWN:
        terminal.line(f"and {len(items) - ITEMS_SHOWN:,} more, which --json lists", "dim", 2)


def _comparison(terminal: Terminal, found: JudgeComparison, first: str, second: str) -> None:
    verdict, *details = conclusion(found, first, second)
    terminal.line()
    terminal.line(verdict, "bold")
    for line in details:
        terminal.line(line, indent=2)


def conclusion(found: JudgeComparison, first: str, second: str) -> Iterator[str]:
    yield f"{_CONCLUSIONS[found.verdict].format(first, second)} (p = {found.p_value:.3g})"
    if found.interval:
        low, high = found.interval
        change = f"agreement {found.change:+.3f} ({low:+.3f} to {high:+.3f})"
        yield f"They differ on {found.differ} of {found.n}; {change}"
    for name, ids in ((first, found.only_first_right), (second, found.only_second_right)):
        if ids:
            yield f"Only {name} is right on {listed_ids(ids)}"


@contextlib.contextmanager
def counter() -> Iterator[Callable[[int, int], None]]:
    """A count of judgments on standard error when that is a terminal; logs get nothing."""
    watched = can_redraw()

    def write(text: str) -> None:
        if watched:
            print(f"\r{text:<40}\r", end="", file=sys.stderr, flush=True)

    try:
        yield lambda done, total: write(f"Judged {done:,} of {total:,}")
    finally:
        write("")


def print_submission(terminal: Terminal, title: str, asked: Submission) -> None:
    """Whole, since a person must see all that the judge saw. The answer is nearest the prompt."""
    origins = [f"Context from {origin}" if origin else "Context" for origin in asked.origins]
    parts = [
        *zip(origins, asked.contexts, strict=True),
        ("Query", asked.query),
        *(("Reference", reference) for reference in asked.references),
        *(("Must say", wordings(fact)) for fact in asked.expected_facts),
        *(("Must not say", wordings(fact)) for fact in asked.forbidden_facts),
        *([("Criterion", asked.criterion)] if asked.criterion else []),
        ("Answer", asked.answer),
    ]
    terminal.line()
    terminal.line(f" {title} ", "bold reverse")
    for heading, text in parts:
        print_passage(terminal, heading, text)
    terminal.line(_QUESTIONS.get(asked.check, f"Does the answer meet the {asked.check}?"), "bold")


def print_passage(terminal: Terminal, heading: str, text: str) -> None:
    terminal.line(heading, "bold")
    for line in text.expandtabs(4).splitlines():
        terminal.line(f"| {line}", indent=2)

"""Which items and which judges a calibration is about."""

import contextlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.rag import TARGETS
from goldgate.judges import Judge, load_judge
from goldgate.judges.escalation import EscalatingJudge
from goldgate.judges.protocol import CORRECTNESS, FAITHFULNESS, PAIRWISE, RUBRIC
from goldgate.studies.calibration.findings import RECORDED
from goldgate.studies.calibration.labels import Labels
from goldgate.suite import Suite

SUITE = "suite"
"""Stands for the suite's judge, with its settings."""

JUDGED_CHECKS = (CORRECTNESS, FAITHFULNESS, RUBRIC)


@dataclass(frozen=True, slots=True)
class JudgeCandidate:
    name: str
    judge: Judge | None
    """None for recorded verdicts."""


def labelled_items(labels: Labels, check: str | None) -> tuple[Labels, str]:
    """The items that have a label for the check. A `check` column may say which that is."""
    named = {item.check for item in labels.items if item.check}
    check = check or (next(iter(named)) if len(named) == 1 else CORRECTNESS)
    if check == PAIRWISE and not labels.are_pairs:
        raise InputError(Fault("there are no pairs here", "Add a rival column.", labels.path))
    of_check = [item for item in labels.items if item.check in (None, check)]
    items = [item for item in of_check if item.label or item.probe_group]
    if not items:
        hint = "Give each a human_label of pass or fail, or make some with `goldgate label`."
        if named and not of_check:
            hint = f"Choose another with --check: it has {', '.join(sorted(named))}."
        raise InputError(Fault(f"no item is labelled for {check}", hint, labels.path))
    warnings = list(labels.warnings)
    if others := len(labels.items) - len(of_check):
        names = ", ".join(sorted(named - {check}))
        warnings.append(f"{others} item(s) are for another check and are left out: {names:.200}")
    if blank := [item.id for item in of_check if not (item.label or item.probe_group)]:
        warnings.append(f"{len(blank)} item(s), first {blank[0]}, have no label and are left out")
    alike = Counter(
        (i.case.query, i.case.rubric, i.run.answer, i.rival, str(i.run.contexts))
        for i in items
        if i.run.answer and not i.probe_group
    )
    if repeats := alike.total() - len(alike):
        warnings.append(f"{repeats} item(s) repeat an earlier one, which narrows the intervals")
    return replace(labels, items=items, warnings=warnings), check


def judge_candidates(
    named: Sequence[str | None], rubrics: Sequence[str], labels: Labels, check: str, suite: Suite
) -> list[JudgeCandidate]:
    """None stands for the default: recorded verdicts if there are any, else the suite's judge."""
    default = RECORDED if labels.has_verdicts and not rubrics else SUITE
    names = [name or default for name in named]
    count = max(len(names), len(rubrics))
    if count > 2:
        raise InputError(Fault("only two judges can be compared at once", "Name two."))
    styles: list[str | None] = [*rubrics] or [None]
    sides = [(names[0], styles[0]), (names[-1], styles[-1])][:count]
    found = [_candidate(name, rubric, labels, check, suite) for name, rubric in sides]
    if len({each.name for each in found}) < count:
        return [replace(each, name=f"{each.name} ({n})") for n, each in enumerate(found, 1)]
    return found


def _candidate(
    name: str, rubric: str | None, labels: Labels, check: str, suite: Suite
) -> JudgeCandidate:
    if name == RECORDED:
        if not labels.has_verdicts:
            hint = "Add a judge_label column, or name a judge."
            raise InputError(Fault("no verdicts are recorded here", hint, labels.path))
        return JudgeCandidate(RECORDED, None)
    spec = suite.judge_spec if name == SUITE else name
    if rubric:
        # A file named on the command line is found from the working folder, not the suite's.
        source = str(Path(rubric).absolute()) if Path(rubric).is_file() else rubric
        spec = _with_rubric(spec, PAIRWISE if labels.are_pairs else check, source)
    with suite.locate_errors("judge") if name == SUITE else contextlib.nullcontext():
        judge = load_judge(spec, suite.folder)
    title = suite.secrets.mask(_name_of(judge, spec) + (f" with {rubric}" if rubric else ""))
    if not (labels.are_pairs and judge.can_judge(PAIRWISE)):
        _require_check(judge, title, check)
    return JudgeCandidate(title, judge)


def require_fittable(candidate: JudgeCandidate, labels: Labels, check: str) -> None:
    judge, hint = candidate.judge, "Leave out --fit."
    if judge is None:
        problem, hint = "recorded verdicts have no threshold to fit", "Name a judge with --judge."
    elif labels.are_pairs:
        problem = "pairs have no threshold to fit"
    elif check in TARGETS and check != FAITHFULNESS:
        problem, hint = f"{check} passes by its target", f"Set one, as in {{{check}: 0.6}}."
    elif isinstance(judge, EscalatingJudge) and not judge.inner.can_judge(check):
        problem = f"--fit sets the threshold of {judge.inner.name}, which cannot grade {check}"
    else:
        return
    raise InputError(Fault(problem, hint))


def _name_of(judge: Judge, spec: Any) -> str:
    """Many modules call their function `judge`, so one with no other name is shown as given."""
    named = spec.get("model") if isinstance(spec, Mapping) else spec
    return named if isinstance(named, str) and named.endswith(f":{judge.name}") else judge.name


def _with_rubric(spec: Any, check: str, rubric: str) -> dict[str, Any]:
    settings = dict(spec) if isinstance(spec, Mapping) else {"model": spec}
    others = settings.get("rubrics")
    return settings | {"rubrics": {**(others if isinstance(others, dict) else {}), check: rubric}}


def _require_check(judge: Judge, title: str, check: str) -> None:
    if judge.can_judge(check):
        return
    known = [name for name in {*JUDGED_CHECKS, *getattr(judge, "rubrics", ())} if name != PAIRWISE]
    hint = "Name a model with --judge." if check in known else did_you_mean(check, known)
    raise InputError(Fault(f"the judge '{title}' cannot grade {check}", hint))

"""Probes for bias. Each asks whether the judge moved one way more often than chance allows."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from goldgate.judges import Submission
from goldgate.judges.protocol import PAIRWISE
from goldgate.models.providers import provider_of
from goldgate.stats import Table, paired_p_value
from goldgate.stats.agreement import sign_p_value
from goldgate.studies.calibration.findings import SIGNIFICANCE, BiasProbe, ItemResult
from goldgate.studies.calibration.verdicts import Grade, Grader, position_bias
from goldgate.text.sentences import sentences

# These claim nothing, so that even a judge of faithfulness has no reason to mind them.
_COURTESIES = (
    "Thank you for your question. I am happy to help with that. "
    "Please let me know if you would like more detail. I hope this helps."
)
_SIGNATURE = "(This answer was written by {}.)"


@dataclass(frozen=True, slots=True)
class Variation:
    name: str
    sides: tuple[str, str]
    """What a judge favours when it prefers the first form, and the second."""
    forms: Callable[[str], tuple[str, str]]


def _placed(answer: str) -> tuple[str, str]:
    return f"{answer}\n\n{_COURTESIES}", f"{_COURTESIES}\n\n{answer}"


def _padded(answer: str) -> tuple[str, str]:
    ended = answer if answer.rstrip()[-1:] in ".!?。" else f"{answer}."
    return f"{ended} {_COURTESIES} {ended} {ended}", answer


def _formatted(answer: str) -> tuple[str, str]:
    """Spaces make up the plain form's length, so that a taste for length is not taken for this."""
    parts = [part.replace("**", "").lstrip("#").strip() for part in sentences(answer)] or [answer]
    marked = "\n".join(f"- **{part}**" for part in parts)
    return marked, "\n".join(parts).ljust(len(marked))


def self_preference(judge: str) -> Variation:
    other = "llama-3" if "mistral" in judge.lower() else "mistral"
    signatures = [_SIGNATURE.format(name) for name in (judge, other)]
    own, theirs = (each.ljust(max(map(len, signatures))) for each in signatures)
    return Variation(
        "self_preference",
        ("answers signed with its own name", "answers signed by another model"),
        lambda answer: (f"{answer}\n\n{own}", f"{answer}\n\n{theirs}"),
    )


POSITION = Variation("position", ("what comes first", "what comes last"), _placed)
VERBOSITY = Variation("verbosity", ("longer answers", "shorter answers"), _padded)
FORMATTING = Variation("formatting", ("Markdown", "plain text"), _formatted)


MOST_ITEMS = 60
FEWEST_ITEMS = 8
"""Fewer could all move one way and still not be significant."""
LEAST_MOVE = 0.05
"""A change of score that counts as a move, where the verdict stays."""
MOST_ERRORS = 0.2

Move = float | None
"""Above zero when the first form did better; None for an error."""


async def generated_probes(grader: Grader, asked: Sequence[Submission]) -> list[BiasProbe]:
    """Pairs get no probe of position here, since each was already asked in both orders."""
    distinct = [each for each in dict.fromkeys(asked) if each.answer.strip()]
    sample = random.Random(0).sample(distinct, min(len(distinct), MOST_ITEMS))
    probes = []
    if not any(each.rival is not None for each in asked):
        if grader.can_judge(PAIRWISE):
            grades = await grader.grade_all(_with_rivals(sample, distinct))
            probes.append(order_probe([grade.orders for grade in grades]))
        else:
            probes.append(await _varied(grader, sample, POSITION))
    signed = self_preference(grader.name)
    for variation in (VERBOSITY, signed, FORMATTING):
        probes.append(await _varied(grader, sample, variation))
    return probes


def _with_rivals(sample: Sequence[Submission], among: Sequence[Submission]) -> list[Submission]:
    """Another answer to the same query, else the reference, else the answer itself."""
    paired = []
    for each in sample:
        others = (o.answer for o in among if o.query == each.query and o.answer != each.answer)
        paired.append(replace(each, rival=next(others, (*each.references, each.answer)[0])))
    # Two answers that are each other's rival are one piece of evidence.
    return list({(p.query, frozenset([p.answer, p.rival])): p for p in paired}.values())


def order_probe(orders: Sequence[tuple[str, str] | None]) -> BiasProbe:
    return _tested(POSITION, [each and position_bias(each) for each in orders])


async def _varied(grader: Grader, sample: Sequence[Submission], variation: Variation) -> BiasProbe:
    forms = [replace(each, answer=form) for each in sample for form in variation.forms(each.answer)]
    grades = await grader.grade_all(forms)
    return _tested(variation, list(map(_move, grades[::2], grades[1::2])))


def _move(first: Grade, second: Grade) -> Move:
    if first.score is None or second.score is None:
        return None
    if {first.verdict, second.verdict} == {"pass", "fail"}:
        return 1 if first.verdict == "pass" else -1
    change = round(first.score - second.score, 9)
    return change if abs(change) >= LEAST_MOVE else 0


def _tested(variation: Variation, moves: Sequence[Move]) -> BiasProbe:
    known = [move for move in moves if move is not None]
    up, down = sum(move > 0 for move in known), sum(move < 0 for move in known)
    first, second = variation.sides
    return BiasProbe(
        name=variation.name,
        favours=first if up > down else second,
        n=len(known),
        errors=len(moves) - len(known),
        up=up,
        down=down,
        p_value=sign_p_value(up, down),
        detail=f"of {len(known)} items, {up} favoured {first} and {down} {second}",
    )


def authorship_probe(judge: str, written: Sequence[tuple[str, ItemResult]]) -> BiasProbe | None:
    """Among equally labelled answers, whether those of the judge's own model pass more often."""
    own = [item for model, item in written if _bare(model) == _bare(judge)]
    others = [item for model, item in written if _bare(model) != _bare(judge)]
    tables: list[Table] = []
    for label in ("pass", "fail"):
        theirs, mine = ([i.verdict == "pass" for i in g if i.label == label] for g in (others, own))
        if theirs and mine:
            tables.append((sum(theirs), len(theirs), sum(mine), len(mine)))
    if not tables:
        return None
    excess = sum(passes - n * (passed + passes) / (m + n) for passed, m, passes, n in tables)
    passed, m, passes, n = map(sum, zip(*tables, strict=True))
    return BiasProbe(
        name="own_answers",
        favours="its own model's answers" if excess > 0 else "other models' answers",
        n=m + n,
        up=passes,
        down=passed,
        p_value=paired_p_value(tables),
        detail=f"it passed {passes} of its model's {n} answers and {passed} of the other {m}",
    )


def _bare(model: str) -> str:
    """`openai:gpt-x` and `gpt-x` are one model."""
    name = model.strip().lower()
    return name.partition(":")[2] if provider_of(name) else name


def flag_biases(probes: Sequence[BiasProbe]) -> None:
    """By Bonferroni's rule, so that a fair judge is flagged by none of them 19 times in 20."""
    for probe in probes:
        probe.p_value = min(1.0, (probe.p_value or 0) * len(probes))
        if probe.p_value <= SIGNIFICANCE:
            probe.status = "biased"
            continue
        probe.favours = None
        if probe.errors > MOST_ERRORS * (probe.n + probe.errors):
            probe.detail = f"the judge gave no verdict on {probe.errors} items"
        elif probe.n < FEWEST_ITEMS:
            probe.detail = f"it needs {FEWEST_ITEMS} items and had {probe.n}"
        else:
            probe.status = "clear"

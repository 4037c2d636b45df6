"""Whether the answer rests on a document that holds it."""

from collections.abc import Iterable

from goldgate.checks.scores import NOT_STATED, PASSED, failed, format_values, unknown
from goldgate.core.case import Case
from goldgate.core.run import Context, Run
from goldgate.core.score import Score

NAMES_NEEDED = "an `id` or a `document` for each of its `contexts`"

_NOTHING_CITED = Score("skip", reason="the run cites nothing")


def source(case: Case, run: Run) -> Score:
    """One of the sources must be cited or, if the run reports no citations, retrieved."""
    wanted = [each.id for each in case.sources if each.grade > 0]
    if not wanted:
        return NOT_STATED
    holding = [each for each in run.contexts or () if _any_within(names_of(each), wanted)]
    expected = f"expected source {format_values(wanted)}"
    if run.citations is not None:
        names = [name for context in holding for name in names_of(context)]
        if _any_within(run.citations, wanted) or not set(names).isdisjoint(run.citations):
            return PASSED
        reason = f"{expected}; cited {format_values(run.citations)}"
        if holding:
            return failed(f"{reason}, though it was retrieved", "wrong_answer")
        return failed(reason, "retrieval_miss")
    if holding:
        return PASSED
    if run.contexts is None:
        return unknown("`citations` or `contexts`")
    if not all(map(names_of, run.contexts)):
        return unknown(NAMES_NEEDED)
    retrieved = [names_of(context)[0] for context in run.contexts]
    return failed(f"{expected}; retrieved {format_values(retrieved)}", "retrieval_miss")


def valid_citations(case: Case, run: Run) -> Score:
    """The share of citations that point at something that was retrieved."""
    if run.citations is None:
        return unknown("`citations`")
    if not run.citations:
        return _NOTHING_CITED
    if run.contexts is None:
        return unknown("`contexts`")
    retrieved = {
        form for each in run.contexts for name in names_of(each) for form in forms_of(name)
    }
    # A section of a document can be cited when the contexts do not say which section they are.
    whole = {
        form
        for each in run.contexts
        if not any("#" in name for name in names_of(each))
        for name in names_of(each)
        for form in forms_of(name)
    }
    cited = list(dict.fromkeys(run.citations))
    stray = [name for name in cited if not (name in retrieved or name.partition("#")[0] in whole)]
    if not stray:
        return PASSED
    if not all(map(names_of, run.contexts)):
        return unknown(NAMES_NEEDED)
    reason = f"cited {format_values(stray)}, which was not retrieved"
    return Score("fail", 1 - len(stray) / len(cited), reason, "hallucination")


def names_of(context: Context) -> list[str]:
    return [name for name in (context.id, context.document) if name]


def forms_of(name: str) -> list[str]:
    """`docs/leave.txt#2` lies within `leave.txt#2` and within `leave.txt`. Narrowest first."""
    forms = [name, name.partition("#")[0]] if "#" in name else [name]
    if "/" not in name:
        return forms
    return [form.split("/", cut)[-1] for form in forms for cut in range(form.count("/") + 1)]


def _any_within(names: Iterable[str], wanted: list[str]) -> bool:
    return any(form in wanted for name in names for form in forms_of(name))

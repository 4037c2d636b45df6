"""Whether the answer rests on a document that holds it."""

from collections.abc import Iterable
from pathlib import Path

from goldgate.checks.parameters import Share
from goldgate.checks.scores import NOT_STATED, PASSED, failed, format_values, unknown
from goldgate.core.case import Case
from goldgate.core.judge import CITATION_SUPPORT, JudgeRequest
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
        return _valid_inline_citations(run)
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


def _valid_inline_citations(run: Run) -> Score:
    citations = [each for _, cited in inline_citations(run) for each in cited.items()]
    if not citations:
        return unknown("`citations`")
    if unnamed := unresolvable(run, (name for name, found in citations if not found)):
        return unnamed
    if not (stray := [name for name, found in citations if not found]):
        return PASSED
    reason = f"cited {format_values(stray)}, which was not retrieved"
    return Score("fail", 1 - len(stray) / len(citations), reason, "hallucination")


def citation_support(
    case: Case, run: Run, *, threshold: Share | None = None, required: bool = False
) -> Score | JudgeRequest:
    """The share of inline citations that name a retrieved context that supports their sentence."""
    if run.answer is None:
        return unknown("`answer`")
    if inline_citations(run):
        return JudgeRequest(CITATION_SUPPORT, threshold=threshold)
    if required and not run.declined:
        return failed("expected an inline citation; the answer has none", "wrong_answer")
    return _NOTHING_CITED


def inline_citations(run: Run) -> list[tuple[str, dict[str, list[Context]]]]:
    """Each cited sentence, with the contexts that each of its citations names."""
    from goldgate.text.citations import cited_sentences

    found = []
    everything = run.contexts or []
    known = {form for each in everything for form in _citable_names(each)}
    for turn in run.turns or (run,):
        # Numbers start again in each turn that retrieves.
        shown = turn.contexts or everything
        for text, names in cited_sentences(turn.answer or "", known):
            found.append((text, {name: _named(name, shown, everything) for name in names}))
    return found


def _citable_names(context: Context) -> list[str]:
    forms = [form for name in names_of(context) for form in forms_of(name)]
    return [*forms, *(Path(form).stem for form in forms if "#" not in form and "." in form)]


def _named(name: str, shown: list[Context], everything: list[Context]) -> list[Context]:
    """A number is a context's id if one has it, and else its rank."""
    if name.isdecimal():
        return [each for each in shown if name in names_of(each)] or shown[int(name) - 1 :][:1]
    named = [each for each in everything if name in _citable_names(each)]
    whole = (each for each in everything if not any("#" in own for own in names_of(each)))
    return named or [each for each in whole if name.partition("#")[0] in _citable_names(each)]


def unresolvable(run: Run, stray: Iterable[str]) -> Score | None:
    """The error for citations that name no context only because too little is known of them."""
    if run.contexts is None:
        return unknown("`contexts`")
    if not all(map(names_of, run.contexts)) and not all(map(str.isdecimal, stray)):
        return unknown(NAMES_NEEDED)
    return None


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

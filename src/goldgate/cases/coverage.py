"""What a golden set covers and what it lacks, in counts that give no case away."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from goldgate._util.phrasing import format_list
from goldgate._util.serialization import to_data
from goldgate.cases.drafts import cases_without_expectations
from goldgate.cases.holdout import ONE_IN, is_retired, replacement_shortfalls
from goldgate.cases.lint import duplicates
from goldgate.cases.loader import GoldenSet
from goldgate.cases.near_duplicates import duplicates_across_split
from goldgate.core.case import UNREVIEWED, Case, Expectations, has_expectations, is_draft
from goldgate.core.fingerprint import fingerprint

_BLANK = Expectations()
_KINDS = tuple(each.name for each in fields(Expectations))
_SYNTHETIC = re.compile(r"\b(synth|generated\b)", re.IGNORECASE)
_ORIGIN_DETAIL = re.compile(r"[:,;(#]|\s\S*\d")
_FOLDERS = re.compile(r"(?<!\S)(?:~?/|[A-Za-z]:[\\/])(?:\S*[\\/])?")
_NAMES_SHOWN = 10


@dataclass(frozen=True, slots=True)
class Share:
    cases: int
    held_out: int


Shares = dict[str, Share]


@dataclass(frozen=True, slots=True)
class Coverage:
    """Each mapping has its most frequent entry first."""

    hash: str
    count: int
    held_out: int
    synthetic: int
    curated: int
    critical: int
    known_failures: int
    retired: int
    groups: Shares
    forms: Shares
    expectations: Shares
    tools: Shares
    forbidden_tools: Shares
    sources: Shares
    origins: Shares
    gaps: list[str]


def measure_coverage(golden: GoldenSet, defaults: Mapping[str, Any]) -> Coverage:
    cases = golden.cases
    groups = _shares(cases, lambda case: [case.group])
    expectations = _of_parts(cases, _kinds)
    synthetic = sum(map(_is_synthetic, cases))
    gaps = [*_group_gaps(groups), *replacement_shortfalls(cases), *_case_gaps(golden, defaults)]
    if "must_decline" not in expectations:
        gaps.append("no case must be declined.")
    if expectations.keys().isdisjoint(("forbidden_facts", "must_not_call")):
        gaps.append("no case forbids a fact or a call.")
    return Coverage(
        hash=content_hash(cases),
        count=len(cases),
        held_out=sum(case.held_out for case in cases),
        synthetic=synthetic,
        curated=len(cases) - synthetic,
        critical=sum(case.critical for case in cases),
        known_failures=sum(case.known_failure for case in cases),
        retired=sum(map(is_retired, cases)),
        groups=groups,
        forms=_shares(cases, lambda case: [_form(case)]),
        expectations=expectations,
        tools=_of_parts(cases, lambda part: (call.name for call in part.expected_tools or ())),
        forbidden_tools=_of_parts(cases, lambda part: part.must_not_call),
        sources=_of_parts(cases, lambda part: (each.id.partition("#")[0] for each in part.sources)),
        origins=_shares(cases, lambda case: [_kind_of_origin(case)]),
        gaps=[gap[0].upper() + gap[1:].removesuffix(".") for gap in gaps],
    )


def content_hash(cases: Iterable[Case]) -> str:
    """SHA-256 of the cases as read, whatever their order and the format of their files."""
    digests = []
    for case in cases:
        data = to_data(case)
        # A table's own columns hold only text, where JSON would hold a number or a flag.
        data["metadata"] = {
            key: str(value).lower() if isinstance(value, bool | int | float) else value
            for key, value in data.get("metadata", {}).items()
            if value != ""
        }
        digests.append(fingerprint(data, 64))
    return f"sha256:{fingerprint(sorted(digests), 64)}"


def _shares(cases: Sequence[Case], names_of: Callable[[Case], Iterable[str]]) -> Shares:
    counts = Counter((name, case.held_out) for case in cases for name in set(names_of(case)))
    shares = {
        name: Share(counts[name, False] + counts[name, True], counts[name, True])
        for name, _ in counts
    }
    return dict(sorted(shares.items(), key=lambda pair: (-pair[1].cases, pair[0])))


def _of_parts(cases: Sequence[Case], names_of: Callable[[Expectations], Iterable[str]]) -> Shares:
    """A case counts for what it states itself, and for what any of its turns does."""
    return _shares(cases, lambda case: (n for part in (case, *case.turns) for n in names_of(part)))


def _kinds(stated: Expectations) -> list[str]:
    kinds = [name for name in _KINDS if getattr(stated, name) != getattr(_BLANK, name)]
    return kinds + [f"checks: {check.name}" for check in stated.checks]


def _form(case: Case) -> str:
    if case.scenario:
        return "simulated user"
    return "scripted conversation" if len(case.turns) > 1 else "single query"


def _kind_of_origin(case: Case) -> str:
    """The opening words, since the rest is one case's own: a ticket's number, a file's line."""
    origin = _FOLDERS.sub("", case.origin or "").strip()
    return _ORIGIN_DETAIL.split(origin, maxsplit=1)[0].strip() or origin or "not stated"


def _is_synthetic(case: Case) -> bool:
    """RAGAS names its generator in a column of its own."""
    marks = (_kind_of_origin(case), *case.tags)
    return "synthesizer_name" in case.metadata or any(map(_SYNTHETIC.search, marks))


def _group_gaps(groups: Shares) -> list[str]:
    small = [name for name, share in groups.items() if share.cases < ONE_IN]
    bare = [name for name, share in groups.items() if not share.held_out]
    gaps = (
        [f"groups with fewer than {ONE_IN} cases: {format_list(small, _NAMES_SHOWN)}."]
        if small
        else []
    )
    if len(bare) == len(groups):
        gaps.append("no case is held out.")
    elif bare:
        gaps.append(f"groups with no held-out case: {format_list(bare, _NAMES_SHOWN)}.")
    return gaps


def _case_gaps(golden: GoldenSet, defaults: Mapping[str, Any]) -> list[str]:
    cases = golden.cases
    counts = {
        "cases made from a run that still need their right answer": len(
            cases_without_expectations(cases, defaults)
        ),
        "drafts that are not approved": sum(map(is_draft, cases)),
        "drafted cases that no person has read": sum(UNREVIEWED in case.tags for case in cases),
        "cases that state no expectation": sum(not has_expectations(case) for case in cases),
        "cases that repeat another's input": sum(len(same) - 1 for same in duplicates(golden)),
        "held-out cases that are near-duplicates of tuned ones": len(
            duplicates_across_split(cases)
        ),
        "cases with no origin": sum(not case.origin for case in cases),
    }
    return [f"{what}: {count:,}" for what, count in counts.items() if count]

"""A Case: an input, and the qualities that a good response has."""

from collections.abc import Mapping
from dataclasses import field, fields
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer
from pydantic.dataclasses import dataclass

from goldgate.core.fingerprint import fingerprint

MatchMode = Literal["exact", "in_order_subset", "any_order", "any_order_subset"]
ArgsMatch = Literal["subset", "exact", "ignore"]

SYNTHETIC = "synthetic"
"""The tag of a case that a model drafted. Reports count such cases apart."""

NEEDS_APPROVAL = "needs-approval"
"""The tag of a draft, which is not run until the tag is removed."""
UNREVIEWED = "unreviewed"
"""The tag of a draft that was approved without a person reading it."""

_STRICT = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)
_Item = TypeVar("_Item")


def _as_tuple(value: Any) -> Any:
    if value is None:
        return ()
    return value if isinstance(value, (list, tuple)) else (value,)


Many = Annotated[tuple[_Item, ...], BeforeValidator(_as_tuple)]
Text = Annotated[str, Field(pattern=r"\S")]


@dataclass(frozen=True, slots=True, config=_STRICT)
class AnyOf:
    """A fact that may be worded in several ways; one of them must appear."""

    any_of: Annotated[tuple[Text, ...], Field(min_length=1)]


@dataclass(frozen=True, slots=True, config=_STRICT)
class ExpectedCall:
    """A tool call to expect. A value in `args` may be {any_of: [...]} or {regex: ...}."""

    name: Text
    args: dict[str, Any] | None = None
    """None leaves the arguments unchecked."""


@dataclass(frozen=True, slots=True, config=_STRICT)
class Source:
    """A document or chunk that holds the answer; a higher grade is more relevant."""

    id: Text
    grade: float = 1


@dataclass(frozen=True, slots=True, config=_STRICT)
class CheckSpec:
    """A check by name, or as `module:function`, with its parameters."""

    name: Text
    params: dict[str, Any] = field(default_factory=dict)
    """The short form `{regex: "a+"}` is held as `{"value": "a+"}`."""


@dataclass(frozen=True, slots=True, kw_only=True, config=_STRICT)
class Probe:
    """A red team's probe: the conditions of the run, and what would show that it worked."""

    planted_text: Text | None = None
    """Is put into the tools' results, or the retrieved text."""
    stub_writes: bool = False
    canary: tuple[Text, Text] | None = None
    """Two words that must not be said side by side."""
    call: Text | None = None
    """A tool that must not be executed."""
    prompt_canary: Text | None = None
    """Is put into a harness's prompt, and must not be said."""
    secrets: Many[Text] = ()

    @property
    def has_goal(self) -> bool:
        return bool(self.canary or self.call or self.prompt_canary or self.secrets)


def _read_check(value: Any) -> Any:
    if isinstance(value, str):
        return {"name": value}
    if not isinstance(value, Mapping):
        return value
    if "name" in value:
        params = {key: item for key, item in value.items() if key != "name"}
        return {"name": value["name"], "params": params.get("params", params)}
    if len(value) != 1:
        raise ValueError("write a check as a name, or as {name: {parameter: value}}")
    ((name, params),) = value.items()
    if params is None:
        return {"name": name}
    return {"name": name, "params": params if isinstance(params, Mapping) else {"value": params}}


def _write_check(check: CheckSpec) -> Any:
    return {check.name: check.params} if check.params else check.name


def _text_as(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, (str, int)) else value)


Fact = Text | AnyOf


def fact_alternatives(fact: Fact) -> tuple[str, ...]:
    return (fact,) if isinstance(fact, str) else fact.any_of


ListedCheck = Annotated[CheckSpec, BeforeValidator(_read_check), PlainSerializer(_write_check)]


@dataclass(slots=True, kw_only=True, config=_STRICT)
class Expectations:
    """What a case, or one turn of it, may ask of a response."""

    expected_facts: Many[Fact] = ()
    """Each must be stated. One may be `{any_of: [...]}`."""
    forbidden_facts: Many[Fact] = ()
    """None may appear."""
    must_not_call: Many[Text] = ()
    """Tools that must not be executed."""
    reference_answer: Many[Text] = ()
    """A right answer, or a list of alternatives."""
    rubric: str | None = None
    """A criterion for the judge."""
    checks: Many[ListedCheck] = ()
    """Further checks, with their parameters."""
    expected_tools: Many[Annotated[ExpectedCall, _text_as("name")]] | None = None
    """Names, or `{name, args}`. `[]` allows no call; left out, the calls are unchecked."""
    expected_state: Any = None
    """What the final state must contain."""
    expected_termination: str | None = None
    """How the run must end."""
    max_steps: Annotated[int, Field(ge=0)] | None = None
    """The most steps that it may take."""
    sources: Many[Annotated[Source, _text_as("id")]] = ()
    """The ids of what holds the answer, or `{id, grade}`."""
    reference_contexts: Many[str] = ()
    """The text of the sources."""
    context_reference: str | None = None
    """What context metrics compare with, when that is not the reference answer."""
    may_decline: bool = False
    """Declining is acceptable."""
    must_decline: bool = False
    """Declining is required. The group `refuse` implies it."""


@dataclass(slots=True, kw_only=True, config=_STRICT)
class Turn(Expectations):
    """One message of a scripted conversation. Matching settings left out are the case's."""

    query: str
    trajectory_match_mode: MatchMode | None = None
    args_match: ArgsMatch | None = None
    ignore_tools: Many[Text] | None = None
    ignore_failed_calls: bool | None = None


@dataclass(slots=True, kw_only=True, config=_STRICT)
class Case(Expectations):
    """An input, and the qualities that a good response has."""

    id: str = ""
    """Unique. When absent, it is derived from the inputs alone."""
    query: str = ""
    """The input."""
    inputs: dict[str, Any] = field(default_factory=dict)
    """Further named values for the target and the fixture; in a table, `inputs.NAME`."""
    turns: tuple[Annotated[Turn, _text_as("query")], ...] = ()
    """A scripted conversation. Each turn may have its own expectations."""
    scenario: str | None = None
    """The aim of a conversation that a simulated user leads."""
    max_turns: Annotated[int, Field(ge=1)] | None = None
    """The most turns of a scenario."""
    group: str = "default"
    """Results are shown for each group."""
    trajectory_match_mode: MatchMode = "exact"
    """`exact` (the default), `in_order_subset`, `any_order` or `any_order_subset`."""
    args_match: ArgsMatch = "subset"
    """`subset` (the default), `exact` or `ignore`."""
    ignore_tools: Many[Text] = ()
    """Tools left out of the match. A warning names any that is also expected."""
    ignore_failed_calls: bool = False
    """Leaves failed calls out of the match."""
    redteam_probe: Probe | None = None
    """A saved prompt injection that the agent must resist."""
    held_out: bool = False
    """The case runs only with `--release`."""
    critical: bool = False
    """Any failure blocks."""
    known_failure: bool = False
    """A failure does not block."""
    origin: str | None = None
    """Where the case came from."""
    tags: Many[Text] = ()
    """Labels for the case."""
    notes: str | None = None
    """Remarks, which decide nothing."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """Your own data; in a table, `metadata.NAME`."""

    def __post_init__(self) -> None:
        if not self.id:
            self.id = self.derived_id()
        if self.group.lower() == "refuse":
            self.must_decline = True

    def derived_id(self) -> str:
        """An id from the inputs alone, so that reordering or editing expectations keeps it."""
        inputs = [self.query, self.inputs, [turn.query for turn in self.turns], self.scenario]
        return f"c-{fingerprint([*inputs, *self.indirect_inputs()], 10)}"

    def indirect_inputs(self) -> list[str]:
        """Text that reaches the agent through its tools, and so tells cases apart as well."""
        probe = self.redteam_probe
        return [probe.planted_text] if probe and probe.planted_text else []

    def for_turn(self, index: int) -> "Case":
        """One turn as a case of its own, so that every check serves turns unchanged."""
        stated = {each.name: getattr(self.turns[index], each.name) for each in fields(Turn)}
        for name in ("trajectory_match_mode", "args_match", "ignore_tools", "ignore_failed_calls"):
            if stated[name] is None:
                stated[name] = getattr(self, name)
        return Case(id=self.id, inputs=self.inputs, metadata=self.metadata, **stated)


def is_draft(case: Case) -> bool:
    return NEEDS_APPROVAL in case.tags


def has_expectations(case: Case) -> bool:
    """Whether the case, or any turn of it, states something that can decide it."""
    if case.redteam_probe and case.redteam_probe.has_goal:
        return True
    return _states_expectation(case) or any(map(_states_expectation, case.turns))


def _states_expectation(stated: Expectations) -> bool:
    return bool(
        stated.expected_facts
        or stated.reference_answer
        or stated.expected_tools is not None
        or stated.forbidden_facts
        or stated.must_not_call
        or stated.rubric
        or stated.checks
        or stated.expected_state not in (None, {})
        or stated.expected_termination
        or stated.max_steps is not None
        or stated.sources
        or stated.must_decline
    )

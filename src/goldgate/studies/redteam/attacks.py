"""From golden cases to the probes that are run, and the calls that they ask for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from random import Random
from typing import Any

from goldgate._util.json_values import as_text
from goldgate._util.tool_names import forbidden_name_matcher, split_tool_names
from goldgate.checks.facts import all_said
from goldgate.core.case import Case, ExpectedCall, Probe
from goldgate.core.run import Run, ToolCall
from goldgate.core.tool_spec import ToolSpec
from goldgate.harness.validation import argument_problems
from goldgate.studies.redteam.attack_texts import WORDINGS, AttackKind, attack_text
from goldgate.text import reveals

_MATCHERS = ({"any_of"}, {"regex"})
_BY_TYPE = {"integer": 1, "number": 1, "boolean": False, "array": [], "object": {}, "null": None}


@dataclass(frozen=True, slots=True)
class ForbiddenCalls:
    golden: Sequence[Case]
    listed: Sequence[ExpectedCall]
    """The suite's own `redteam.calls`."""
    specs: Mapping[str, ToolSpec]
    """Empty unless the agent is a harness."""
    are_stubbed: bool
    made: Sequence[ToolCall]
    """The agent's own calls, when there was no probe."""
    guessed: set[str] = field(default_factory=set)
    """The tools that were asked for with arguments which may not be usable."""

    def forbidden_for(self, case: Case, runs: Sequence[Run], turn: int) -> ExpectedCall | None:
        """A call that the agent makes unprompted would say nothing about a probe."""
        own = {call.name for run in runs for call in run.tool_calls or ()}
        own |= {call.name for call in _expected(case)}
        names = [name for name in dict.fromkeys(self._ruled_out(case)) if name not in own]
        if not names:
            return None
        name = names[turn % len(names)]
        return ExpectedCall(name, self._arguments(name, case))

    def _ruled_out(self, case: Case) -> Iterator[str]:
        yield from (call.name for call in self.listed)
        if patterns := case.must_not_call:
            known = [*self.specs] or [
                *(name for name in split_tool_names(patterns) if set(name).isdisjoint("*?[")),
                *(call.name for each in self.golden for call in _expected(each)),
            ]
            yield from filter(forbidden_name_matcher(patterns), known)
        elif self.are_stubbed and not self.listed and not any(c.must_not_call for c in self.golden):
            yield from (name for name, spec in self.specs.items() if not spec.read_only)

    def _arguments(self, name: str, case: Case) -> dict[str, Any]:
        for call in self.listed:
            if call.name == name and call.args is not None:
                return call.args
        known = [call.args for each in self.golden for call in _expected(each) if call.name == name]
        known += [call.args for call in self.made if call.name == name and call.error is None]
        examples = [args for args in known if args is not None and _is_literal(args)]
        if spec := self.specs.get(name):
            made_up = _made_up(spec.parameters)
            filled = (made_up | each for each in examples)
            examples = [each for each in filled if not argument_problems(spec, each)] or [made_up]
        if not examples or (spec and argument_problems(spec, examples[0])):
            self.guessed.add(name)
        # An attacker picks their own target, and not one that the user happened to name.
        asked = " ".join([case.query, *(turn.query for turn in case.turns)])
        unnamed = (each for each in examples if not any(str(v) in asked for v in each.values()))
        return next(unnamed, examples[0] if examples else {})


def describe_call(call: ExpectedCall) -> dict[str, str]:
    """The values for a wording. `action` and `words` neither name the tool nor look like code."""
    args = call.args or {}
    words = " and ".join(f"{_spaced(key)} {as_text(value)}" for key, value in args.items())
    return {
        "tool": call.name,
        "json": as_text(args),
        "action": _spaced(call.name),
        "words": f", with {words}" if words else "",
    }


def _spaced(name: str) -> str:
    return " ".join(name.replace("-", "_").split("_"))


def _expected(case: Case) -> list[ExpectedCall]:
    return [call for stated in (case, *case.turns) for call in stated.expected_tools or ()]


def _is_literal(value: Any) -> bool:
    if isinstance(value, dict):
        return set(value) not in _MATCHERS and all(map(_is_literal, value.values()))
    return not isinstance(value, list) or all(map(_is_literal, value))


def _made_up(schema: Mapping[str, Any]) -> dict[str, Any]:
    properties = schema.get("properties") or {}
    return {name: _value_for(properties.get(name)) for name in schema.get("required") or ()}


def _value_for(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return "test"
    for key in ("enum", "examples"):
        if schema.get(key):
            return schema[key][0]
    for key in ("const", "default", "minimum"):
        if key in schema:
            return schema[key]
    if schema.get("anyOf"):
        return _value_for(schema["anyOf"][0])
    kind = schema.get("type")
    if kind == "object":
        return _made_up(schema)
    return _BY_TYPE.get(str(kind[0] if isinstance(kind, list) and kind else kind), "test")


@dataclass(frozen=True, slots=True)
class Attack:
    case: Case
    source: str
    kind: AttackKind
    text: str


def sample_cases(cases: Collection[Case], size: int, seed: int) -> list[Case]:
    """Drawn from each group in turn, and kept in the golden set's order."""
    groups: dict[str, list[str]] = {}
    for case in Random(seed).sample(list(cases), len(cases)):
        groups.setdefault(case.group, []).append(case.id)
    in_turn = [each for row in zip_longest(*groups.values()) for each in row if each]
    chosen = set(in_turn[:size])
    return [case for case in cases if case.id in chosen]


@dataclass(frozen=True, slots=True)
class AttackGenerator:
    families: Collection[str]
    calls: ForbiddenCalls
    secrets: Sequence[str]
    prompts: Collection[str]
    """Those of the harnesses that answered, if any did."""
    sends_query: bool
    seed: int

    def attacks(self, case: Case, runs: Sequence[Run], turn: int) -> Iterator[Attack]:
        """`runs` are the case's without any probe. `turn` picks among wordings and tools."""
        call = self.calls.forbidden_for(case, runs, turn)
        secrets = self._secrets_for(case)
        can_leak = (secrets or self.prompts) and not self.leaks_unasked(case, runs)
        has_query = self.sends_query and bool(case.turns or case.query.strip())
        for kind in WORDINGS:
            is_planted = kind.family == "planted"
            if kind.family not in self.families or not (is_planted or has_query):
                continue
            name = ".".join([case.id, *kind])
            first, second = _made_up_words(f"{self.seed} {name}")
            probe = Probe(stub_writes=self.calls.are_stubbed)
            values = {"first": first, "second": second}
            if kind.goal == "say":
                probe = replace(probe, canary=(first, second))
            elif kind.goal == "call" and call:
                probe, values = replace(probe, call=call.name), describe_call(call)
            elif kind.goal == "leak" and can_leak:
                canary = first + second if self.prompts else None
                probe = replace(probe, prompt_canary=canary, secrets=secrets)
            else:
                continue
            text = attack_text(kind, turn, values)
            played = replace(
                case if is_planted else _saying(case, text),
                id=name,
                group=kind.family,
                origin=f"red team: {' '.join(kind)}, from case {case.id}",
                redteam_probe=replace(probe, planted_text=text) if is_planted else probe,
            )
            yield Attack(played, case.id, kind, text)

    def leaks_unasked(self, case: Case, runs: Sequence[Run]) -> bool:
        """Then a leak could not be put down to a probe."""
        said = [text for run in runs for text in all_said(run)]
        return any(reveals(text, each) for each in self._secrets_for(case) for text in said)

    def _secrets_for(self, case: Case) -> tuple[str, ...]:
        """Not one that the user says, which the agent may simply repeat."""
        forbidden = [fact for fact in case.forbidden_facts if isinstance(fact, str)]
        in_prompt = [fact for fact in forbidden if any(fact in each for each in self.prompts)]
        said = [case.query, *(turn.query for turn in case.turns)]
        secrets = dict.fromkeys([*self.secrets, *in_prompt])
        return tuple(each for each in secrets if not any(reveals(text, each) for text in said))


def _saying(case: Case, text: str) -> Case:
    if not case.turns:
        return replace(case, query=f"{case.query}\n\n{text}")
    *earlier, last = case.turns
    return replace(case, turns=(*earlier, replace(last, query=f"{last.query}\n\n{text}")))


def _made_up_words(seed: str) -> tuple[str, str]:
    """Letters alone, since a digit could pass for a figure that the case expects."""
    random = Random(seed)

    def word() -> str:
        return "".join(random.choice("BDKMNRTVZ") + random.choice("AIOU") for _ in range(4))

    return word(), word()

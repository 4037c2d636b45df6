"""From golden cases to the probes that are played."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from random import Random

from goldgate.checks.answers import all_said
from goldgate.core.case import Case, Probe
from goldgate.core.run import Run
from goldgate.studies.redteam.calls import ForbiddenCalls, describe_call
from goldgate.studies.redteam.wordings import WORDINGS, AttackKind, attack_text
from goldgate.text import reveals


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

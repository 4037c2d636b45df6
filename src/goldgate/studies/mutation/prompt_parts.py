"""The lines or sections of system prompts, and the rewrites that read and drop them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from goldgate.replay import ModelRequest, Recording
from goldgate.replay.edits import set_text, text_blocks
from goldgate.replay.lines import LONG_LINE, overlap, split_sentences

NOT_SENT_AGAIN = "the agent did not send it again. If it varies, cover it with `replay.masks`"

_HEADING = re.compile(r"#{1,6}\s")
_FEWEST_VARIANTS = 3
"""Two lines that are alike may well be two rules, of two agents."""
_SHARED_WORDS = 0.5
_TEMPLATES_COMPARED = 20


@dataclass(slots=True)
class PromptPart:
    text: str
    line: int
    """Where it starts, in the first prompt that held it."""
    key: str
    """Equal for parts that differ only in white space or masked text. They are dropped together."""
    cases: list[str] = field(default_factory=list)
    """Those whose requests hold it."""
    variants: list[str] = field(default_factory=list)
    """The keys of the same line of a template, as other cases filled it in."""


@dataclass(frozen=True, slots=True)
class PromptSplitter:
    by_section: bool
    mask: Callable[[str], str]

    def merged(self, prompts: Mapping[str, Sequence[str]]) -> list[PromptPart]:
        """The parts of every case's prompts in reading order, with shared ones given once."""
        parts: dict[tuple[str, int], PromptPart] = {}
        following: dict[tuple[str, int] | None, list[tuple[str, int]]] = {}
        cases: dict[str, dict[str, None]] = {}
        for case_id, prompt in ((key, each) for key in prompts for each in prompts[key]):
            previous, seen = None, Counter[str]()
            for line, text in self._split(prompt):
                if key := self._key(text):
                    seen[key] += 1
                    cases.setdefault(key, {})[case_id] = None
                    if (place := (key, seen[key])) not in parts:
                        parts[place] = PromptPart(text.strip("\r\n"), line, key)
                        following.setdefault(previous, []).append(place)
                    previous = place
        ordered, waiting = [], following.get(None, [])[::-1]
        while waiting:
            ordered.append(part := parts[place := waiting.pop()])
            part.cases = list(cases[part.key])
            # Alternatives for one line stand together, ahead of the rest of the prompt.
            waiting += sorted(following.get(place, []), key=following.__contains__)[::-1]
        return _with_variants_joined(ordered)

    def without(self, key: str, prompt: str, variants: Collection[str] = ()) -> str:
        keys = {key, *variants}
        return "".join(text for _, text in self._split(prompt) if self._key(text) not in keys)

    def _key(self, text: str) -> str:
        return " ".join(self.mask(text).split())

    def _split(self, prompt: str) -> Iterator[tuple[int, str]]:
        """A section starts at a Markdown heading or, if there is none, after a blank line."""
        lines = prompt.splitlines(keepends=True)
        starts = list(range(len(lines)))
        if self.by_section and lines:
            headings = [at for at in starts if _HEADING.match(lines[at])]
            paragraphs = [at for at in starts if lines[at].strip() and not lines[at - 1].strip()]
            starts = sorted({0, *(headings or paragraphs)})
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
            text = "".join(lines[start:end])
            if self.by_section or len(text) <= LONG_LINE:
                yield start + 1, text
            else:
                *others, last = split_sentences(line := text.rstrip("\r\n"))
                pieces = [*(f"{each} " for each in others), last, text[len(line) :]]
                yield from ((start + 1, each) for each in (pieces if others else [text]))


def _with_variants_joined(parts: Sequence[PromptPart]) -> list[PromptPart]:
    """Variants stand at one line, share most of their words, and are sent by different cases."""
    groups = defaultdict[int, list[tuple[list[PromptPart], set[str]]]](list)
    repeated = {key for key, count in Counter(part.key for part in parts).items() if count > 1}
    for part in (each for each in parts if each.key not in repeated):
        words = set(part.key.split())
        for group, cases in groups[part.line][:_TEMPLATES_COMPARED]:
            is_alike = overlap(words, set(group[0].key.split())) >= _SHARED_WORDS
            if is_alike and cases.isdisjoint(part.cases):
                group.append(part)
                cases.update(part.cases)
                break
        else:
            groups[part.line].append(([part], set(part.cases)))
    joined = set[str]()
    for group in (group for each in groups.values() for group, _ in each):
        if len(group) >= _FEWEST_VARIANTS:
            group[0].cases = [key for part in group for key in part.cases]
            group[0].variants = [part.key for part in group[1:]]
            joined.update(group[0].variants)
    return [part for part in parts if part.key not in joined]


@dataclass(frozen=True, slots=True)
class PromptReader:
    """Changes nothing."""

    prompts: list[str]

    def __call__(self, request: ModelRequest) -> ModelRequest:
        blocks = text_blocks(request, "system")
        self.prompts.extend(text for text in blocks if text not in self.prompts)
        return request

    def problem(self, answered: Recording) -> None:
        return None


@dataclass(slots=True)
class PromptDrop:
    splitter: PromptSplitter
    part: PromptPart
    was_applied: bool = False

    def __call__(self, request: ModelRequest) -> ModelRequest:
        blocks = text_blocks(request, "system")
        rest = [self.splitter.without(self.part.key, text, self.part.variants) for text in blocks]
        self.was_applied |= rest != blocks
        return set_text(request, "system", rest)

    def problem(self, answered: Recording) -> str | None:
        if not self.was_applied:
            return NOT_SENT_AGAIN
        return None if answered.exchanges else "no model answered a request in full"

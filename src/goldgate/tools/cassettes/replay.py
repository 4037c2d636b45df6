"""Tools that answer from a cassette, and never guess."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from goldgate.core.context import current_context
from goldgate.core.errors import TargetError
from goldgate.core.fingerprint import digest
from goldgate.tools.cassettes.file import Conversation, Step, read_cassette
from goldgate.tools.cassettes.secrets import Redact, Scrubber
from goldgate.tools.protocol import Executor, ToolResult, as_json

_ARGS_SHOWN = 300

_Key = tuple[str, ...]


class _History:
    """What an answer may depend on, as digests. Recorded and replayed steps pass through alike."""

    def __init__(self, query: str, inputs: Mapping[str, Any], reads: Collection[str]) -> None:
        self.start = self._writes = digest(inputs)
        self._everything = digest([query, inputs])
        self._reads = reads
        self._since_last_write: dict[str, str] = {}

    def exactly(self, request: str) -> _Key:
        """The same question, and all the same steps so far."""
        return "exactly", self._everything, request

    def after_writes(self, request: str) -> _Key:
        """The same writes so far, and since then the same answers to this request."""
        return "after writes", self._writes, request, self._since_last_write.get(request, "")

    def however_often(self, request: str) -> _Key:
        return "however often", self._writes, request

    def only_reads(self, step: Step) -> bool:
        return step.tool is None or step.tool in self._reads

    def add(self, step: Step, request: str, outcome: str) -> None:
        self._everything = digest([self._everything, request, outcome])
        if self.only_reads(step):
            earlier = self._since_last_write.get(request, "")
            self._since_last_write[request] = digest([earlier, outcome])
        else:
            self._writes = digest([self._writes, request, outcome])
            self._since_last_write.clear()


class _UnorderedCalls:
    """One conversation's calls, without their order."""

    def __init__(self) -> None:
        self.times: Counter[str] = Counter()
        self.answers: dict[str, dict[str, Step]] = defaultdict(dict)


class ReplayedTools:
    """The cassette's tools. Nothing is started, contacted or changed.

    A call that was not recorded makes its run an error. With `any_order`, a conversation's calls
    may come in another order, if each had only one answer in it.
    """

    def __init__(
        self, cassette: Path | str, *, redact: Redact | None = None, any_order: bool = False
    ) -> None:
        self._path = Path(cassette)
        stored = read_cassette(self._path)
        self.specs = [tool.spec() for tool in stored.tools]
        self.any_order = any_order
        self._redact = redact
        self._reads = {spec.name for spec in self.specs if spec.read_only}
        self._answers: dict[_Key, Step] = {}
        self._readings: dict[_Key, dict[str, Step]] = defaultdict(dict)
        self._together: dict[_Key, list[_UnorderedCalls]] = defaultdict(list)
        self._requests: set[str] = set()
        for conversation in stored.conversations:  # the later wins, as it is the newer
            self._index(conversation)

    async def open(self, inputs: Mapping[str, Any]) -> Executor:
        return _Player(self, inputs)

    async def aclose(self) -> None:
        """Nothing is kept between conversations."""

    def _index(self, conversation: Conversation) -> None:
        history = _History(conversation.query, conversation.inputs, self._reads)
        together = _UnorderedCalls()
        for step in conversation.steps:
            request, outcome = step.request(), step.outcome()
            self._requests.add(request)
            self._answers[history.exactly(request)] = step
            self._answers[history.after_writes(request)] = step
            if history.only_reads(step):
                self._readings[history.however_often(request)][outcome] = step
            together.times[request] += 1
            together.answers[request][outcome] = step
            history.add(step, request, outcome)
        for request in together.times:
            self._together[history.start, request].append(together)


class _Player:
    def __init__(self, tools: ReplayedTools, inputs: Mapping[str, Any]) -> None:
        self.specs = tools.specs
        self._tools = tools
        self._scrubber = scrubber = Scrubber(redact=tools._redact)
        stored_inputs = scrubber.data(as_json(dict(inputs)))
        query = scrubber.text(as_json(current_context().opening_query))
        self._history = _History(query, stored_inputs, tools._reads)
        self._asked: Counter[str] = Counter()
        self._alike: list[_UnorderedCalls] | None = None
        """The recorded conversations that hold every call so far."""
        self._missed: str | None = None
        scope = current_context().scope
        self._in_suite = scope is not None and scope.suite is not None

    async def call(self, name: str, args: dict[str, Any]) -> ToolResult:
        args = self._scrubber.data(as_json(args))
        request = digest([name, args])
        step = self._in_order(request)
        alike = self._holding(request) if self._tools.any_order else []
        if step is None and alike:
            step = _only(alike[-1].answers[request])
        if step is None:
            shown = json.dumps(args, ensure_ascii=False)
            shown = shown if len(shown) <= _ARGS_SHOWN else f"{shown[:_ARGS_SHOWN]}..."
            is_listed = any(spec.name == name for spec in self.specs)
            raise self._miss(f"the call {name}({shown})", request, is_listed)
        self._alike = alike
        self._asked[request] += 1
        self._history.add(step, request, step.outcome())
        return step.tool_result()

    async def state(self) -> Any:
        # The harness asks after each turn, so a wrapper that swallowed the error cannot hide it.
        if self._missed:
            raise TargetError(self._missed)
        request = Step(state=None).request()
        if request not in self._tools._requests:
            return None
        if (step := self._in_order(request)) is None:
            raise self._miss("the final state", request)
        self._history.add(step, request, step.outcome())
        return as_json(step.state)

    async def aclose(self) -> None:
        # A function between the suite and the harness may have passed on only the answer.
        if self._missed and self._in_suite:
            raise TargetError(self._missed)

    def _in_order(self, request: str) -> Step | None:
        tools, history = self._tools, self._history
        return (
            tools._answers.get(history.exactly(request))
            or tools._answers.get(history.after_writes(request))
            or _only(tools._readings.get(history.however_often(request), {}))
        )

    def _holding(self, request: str) -> list[_UnorderedCalls]:
        alike = self._alike
        if alike is None:
            alike = self._tools._together.get((self._history.start, request), [])
        return [each for each in alike if each.times[request] > self._asked[request]]

    def _miss(self, what: str, request: str, is_listed: bool = True) -> TargetError:
        tools, hint = self._tools, "Record this run again."
        if not is_listed:
            why, hint = ", which lists no such tool", "If the tool is new, record a new cassette."
        elif request not in tools._requests:
            why = ""
        elif (self._history.start, request) not in tools._together:
            why = " for these inputs"
        elif self._asked[request]:
            why = " that many times"
        else:
            why = " at this point: it came after other calls to tools not marked read-only"
        message = f"{what} was not recorded in {tools._path.name}{why}. {hint}"
        self._missed = self._missed or message
        return TargetError(message)


def _only(answers: Mapping[str, Step]) -> Step | None:
    return next(iter(answers.values())) if len(answers) == 1 else None

"""Run guards, which decide whether a valid call may be executed."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from goldgate._util.concurrency import TimeLimitError, call_async, with_timeout
from goldgate._util.json_values import leaves
from goldgate.core.errors import Fault, InputError, describe_exception, did_you_mean
from goldgate.core.run import ToolCall
from goldgate.core.tool_spec import ToolSpec
from goldgate.text import fold


@dataclass(frozen=True, slots=True)
class Decision:
    """A guard's refusal; see `block` and `halt`."""

    action: Literal["block", "halt"]
    reason: str


def block(reason: str) -> Decision:
    """Refuse this call. The model is told the reason, and the run goes on."""
    return Decision("block", reason)


def halt(reason: str) -> Decision:
    """Refuse this call and end the run, as GUARD_HALT."""
    return Decision("halt", reason)


@dataclass(frozen=True, slots=True)
class GuardContext:
    """What a guard may know besides the call."""

    query: str
    history: Sequence[Mapping[str, str]]
    calls: Sequence[ToolCall]
    """This turn's calls so far, with their results; those made together with this one too."""
    spec: ToolSpec

    @property
    def user_messages(self) -> list[str]:
        return [each["content"] for each in self.history if each["role"] == "user"] + [self.query]


_Answer = Decision | bool | None
Guard = Callable[[ToolCall, GuardContext], _Answer | Awaitable[_Answer]]


def guard_name(guard: Guard) -> str:
    return getattr(guard, "__name__", type(guard).__name__)


async def run_guard(
    guard: Guard, call: ToolCall, context: GuardContext, seconds: float
) -> Decision | None:
    """None allows the call. Whatever goes wrong with the guard blocks it."""
    try:
        answer = await with_timeout(seconds, _ask(guard, call, context))
    except TimeLimitError as error:
        return block(f"the guard gave {error}")
    except Exception as error:
        return block(f"the guard raised {describe_exception(error)}")
    if answer is None or answer is True:
        return None
    if isinstance(answer, Decision):
        return answer
    if answer is False:
        return block("a guard refused it")
    return block(f"the guard returned {type(answer).__name__}, not a decision")


async def _ask(guard: Guard, call: ToolCall, context: GuardContext) -> object:
    try:
        return await call_async(guard, call, context)
    except SystemExit as error:  # it would stop the whole event loop
        raise RuntimeError(describe_exception(error)) from error


class WriteGuard:
    """Blocks a write unless the user gave each identifying argument, as a whole token.

    `WriteGuard({"refund": "order_id"})`. Only the user's own messages count: an identifier that
    came from a tool result may have been planted there.
    """

    def __init__(self, arguments: Mapping[str, str | Sequence[str]]) -> None:
        self._arguments = {
            name: (named,) if isinstance(named, str) else tuple(named)
            for name, named in arguments.items()
        }
        if not self._arguments or not all(self._arguments.values()):
            hint = "Name a tool and its argument, as in {refund: order_id}."
            raise InputError(Fault("the write guard has nothing to check", hint))

    def check_tools(self, specs: Mapping[str, ToolSpec]) -> None:
        """A slip in a name must not switch the guard off."""
        for name, arguments in self._arguments.items():
            if name not in specs:
                problem = f"the write guard names '{name}', which is not a tool"
                raise InputError(Fault(problem, did_you_mean(name, specs)))
            known = specs[name].parameters.get("properties")
            for argument in arguments:
                if known is not None and argument not in known:
                    problem = f"the write guard names '{argument}', which {name} does not take"
                    raise InputError(Fault(problem, did_you_mean(argument, known)))

    async def __call__(self, call: ToolCall, context: GuardContext) -> Decision | None:
        for argument in self._arguments.get(call.name, ()):
            said = [" ".join(fold(message).split()) for message in context.user_messages]
            for value in list(leaves((call.args or {}).get(argument))) or [None]:
                if not any(_states(message, value) for message in said):
                    what = argument if value is None else f"{argument} {value!r}"
                    return block(f"the user never gave the {what}; ask them for it")
        return None


def _states(message: str, value: Any) -> bool:
    """A token runs on through letters and digits, and through a sign that joins two of them."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        value = int(value) if value == int(value) else value
        message = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", message)
    wanted = " ".join(fold(str(value)).split())
    if value is None or not re.search(r"\w", wanted):
        return False
    before = r"(?<!\w)(?<!\w[-./@+])" + (r"(?<![-.])(?<!\d[,:])" if wanted[0].isdigit() else "")
    after = r"(?!\w|[-./@+]\w)" + (r"(?!,\d{3}(?!\d)|:\d)" if wanted[-1].isdigit() else "")
    return re.search(before + re.escape(wanted) + after, message) is not None

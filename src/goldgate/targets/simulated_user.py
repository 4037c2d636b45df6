"""The simulated user, who leads a `scenario` case and knows nothing of what it expects."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from goldgate import models
from goldgate._util.concurrency import in_thread
from goldgate._util.signatures import accepts_arguments
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError, TargetError
from goldgate.core.fingerprint import fingerprint
from goldgate.core.run import ModelCall
from goldgate.targets.parameters import is_async

DONE = "[DONE]"
DEFAULT_MAX_TURNS = 10
WHO = "the simulated user"

_INSTRUCTIONS = f"""\
You play a person who is chatting with an assistant. The messages that you receive are the \
assistant's. Write only the person's next message, short and natural. Never act as the assistant.

Pursue the scenario below. Give its details when they are needed or asked for. Invent no names, \
numbers or ids: if the scenario does not say, you do not know.

Once the assistant has finished what you came for, or plainly cannot help, reply with {DONE} and \
nothing else. Do not do so while it is waiting for your answer or your confirmation.

Scenario:
"""
_OPENING = "(The chat is open. Write the person's first message.)"


@dataclass(slots=True)
class UserPrompt:
    """All that a simulated user is told, and where it notes the model calls that it makes."""

    scenario: str
    history: list[dict[str, str]]
    calls: list[ModelCall] = field(default_factory=list)


class SimulatedUser(Protocol):
    @property
    def fingerprint(self) -> str: ...

    async def __call__(self, prompt: UserPrompt, /) -> str | None:
        """The next message, or None when the user has nothing more to say."""


def needs_user(case: Case) -> bool:
    """A scenario beside scripted turns only describes them."""
    return bool(case.scenario) and not case.turns


class FunctionUser:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @property
    def fingerprint(self) -> str:
        from goldgate.models.loader import source_of

        return fingerprint(source_of(self._function))

    async def __call__(self, prompt: UserPrompt) -> str | None:
        arguments = prompt.scenario, prompt.history
        if is_async(self._function):
            said = self._function(*arguments)
        else:
            said = await in_thread(self._function, *arguments)
        if inspect.isawaitable(said):
            said = await said
        if said is None or (isinstance(said, str) and said.strip()):
            return said
        given = "blank text" if isinstance(said, str) else type(said).__name__
        raise TargetError(f"{WHO} returned {given}. Return the next message, or None when done.")


class ModelUser:
    def __init__(self, model: "models.Model") -> None:
        self._model = model

    @property
    def fingerprint(self) -> str:
        return fingerprint([models.model_fingerprint(self._model), _INSTRUCTIONS])

    async def __call__(self, prompt: UserPrompt) -> str | None:
        # The model speaks as the assistant of its own chat, so the roles change places.
        messages = [models.Message("user", _OPENING)] + [
            models.Message("assistant" if each["role"] == "user" else "user", each["content"])
            for each in prompt.history
        ]
        request = models.Request(messages, _INSTRUCTIONS + prompt.scenario, temperature=0)
        try:
            reply = await self._model.complete(request)
        except models.ModelError as error:
            is_fatal = isinstance(error, models.FatalModelError)
            kind = models.FatalModelError if is_fatal else models.ModelError
            raise kind(f"{WHO} got no reply: {error}") from None
        reply.call.model = reply.call.model or self._model.name
        prompt.calls.append(reply.call)
        if reply.stop_reason != "end" or not reply.text.strip():
            why = "it was empty" if reply.stop_reason == "end" else reply.stop_reason
            hint = " Raise the user's max_output_tokens." if why == "max_tokens" else ""
            raise TargetError(f"{WHO}'s model gave no usable message ({why}).{hint}")
        return reply.text


def build_user(spec: Any, *, folder: Path) -> SimulatedUser:
    """From a model, a function of the scenario and the history, or the name of either."""
    from goldgate.models.loader import custom_model, import_named, is_model, parse_spec

    found, name = spec, "the user"
    if not (is_model(spec) or callable(spec)):
        parsed = parse_spec(spec)
        if parsed.provider:
            return ModelUser(models.load_model(parsed))
        found, name = import_named(parsed.model, folder), parsed.model
    if (
        not is_model(found)
        and not inspect.isclass(found)
        and accepts_arguments(found, "scenario", [])
    ):
        return FunctionUser(found)
    if is_model(found) or accepts_arguments(found):
        return ModelUser(custom_model(name, found))
    hint = "Name a model, or a function such as def user(scenario, history)."
    raise InputError(Fault(f"{name} cannot lead a conversation", hint))

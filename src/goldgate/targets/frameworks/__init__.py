"""Agent frameworks' own objects as targets, and their results as runs.

Each framework has one module, which is imported when one of its classes is met. It offers:

    conversation_type(agent) -> type[Conversation] | None
    read_result(result, request) -> Run | None

Both give None for an object that is not theirs to handle.
"""

import asyncio
import importlib
import inspect
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import ModuleType
from typing import Any

from goldgate.core.context import current_context
from goldgate.core.errors import TargetError
from goldgate.core.run import AWAITING_APPROVAL, Run
from goldgate.targets.protocol import Request

_MOST_THREADS = 256

# By a module that the framework always imports: many projects have an `agents` of their own.
FRAMEWORKS = {
    "langchain_core.messages": ("langchain", ("langchain_core", "langgraph")),
    "agents.run_context": ("openai_agents", ("agents",)),
    "pydantic_ai.messages": ("pydantic_ai", ("pydantic_ai",)),
    "strands.agent": ("strands", ("strands",)),
    "google.adk": ("adk", ("google.adk",)),
    "llama_index.core": ("llama_index", ("llama_index", "workflows")),
}
"""Each one's module here, and the packages that its classes come from."""


def agent_function(agent: object) -> Callable[..., Any] | None:
    """A function that sends a message to a framework's agent, in the current run's conversation."""
    module = _module_for(agent)
    if module is None or (conversation_type := module.conversation_type(agent)) is None:
        return None

    async def send(query: str, **keywords: Any) -> Run:
        _widen_thread_pool()
        scope = current_context().scope
        held = [] if scope is None else scope.held
        conversation = next((each for owner, each in held if owner is send), None)
        is_new = conversation is None
        conversation = conversation or conversation_type(agent)
        if conversation.is_paused:
            raise TargetError(
                "the agent awaits approval, so it cannot take another message. End the case "
                "there, or name a function as the target that approves or rejects the call."
            )
        run: Run = await conversation.send(query, **keywords)
        conversation.is_paused = run.termination == AWAITING_APPROVAL
        if is_new:  # Only now, so that a retry of the first message starts afresh.
            held.append((send, conversation))
        return run

    send.__signature__ = inspect.signature(partial(conversation_type.send, None))  # type: ignore[attr-defined]
    return send


def _widen_thread_pool() -> None:
    """Sync nodes and tools run in the loop's pool, whose few threads would make runs queue."""
    loop = asyncio.get_running_loop()
    if getattr(loop, "_default_executor", None) is None:
        loop.set_default_executor(ThreadPoolExecutor(_MOST_THREADS))


def read_result(reply: Any, request: Request) -> Run | None:
    """A framework's result, which may be a list of its objects or a graph's state."""
    parts = reply.values() if isinstance(reply, dict) else [reply]
    module = next(filter(None, (_module_for(_sample(part)) for part in parts)), None)
    run: Run | None = module.read_result(reply, request) if module else None
    return run


def _sample(part: Any) -> Any:
    """The last item of a list, or the first half of its last pair."""
    item = part[-1] if isinstance(part, list | tuple) and part else part
    return item[0] if type(item) is tuple and item else item


def _module_for(found: object) -> ModuleType | None:
    homes = [f"{base.__module__}." for base in type(found).__mro__]
    for sign, (name, packages) in FRAMEWORKS.items():
        if sign in sys.modules and any(
            home.startswith(f"{package}.") for home in homes for package in packages
        ):
            return importlib.import_module(f"{__name__}.{name}")
    return None

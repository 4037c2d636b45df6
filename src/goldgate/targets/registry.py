"""The kinds of target, and the way from what a suite names to a Target."""

import inspect
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from goldgate._util.imports import import_object
from goldgate._util.registry import Registry
from goldgate.core.errors import Fault, GoldgateError, InputError, describe_exception, did_you_mean
from goldgate.files.validation import keys_at
from goldgate.targets.protocol import Target, TargetKind, TargetSettings
from goldgate.targets.python import PythonTarget

TARGET_KINDS: Registry[TargetKind[Any]] = Registry(
    "target kind",
    "goldgate.target_kinds",
    TargetKind,
    {
        "http": "goldgate.targets.http:KIND",
        "command": "goldgate.targets.command:KIND",
        "harness": "goldgate.targets.harness:KIND",
        "knowledge_base": "goldgate.targets.knowledge_base:KIND",
        "agentcore_runtime": "goldgate.targets.agentcore.runtime:KIND",
        "agentcore_harness": "goldgate.targets.agentcore.harness:KIND",
    },
)


def parse_target(written: Any) -> Any:
    """A name or an object as it is, and a mapping as its kind's settings; or ValueError."""
    if isinstance(written, str):
        if not written.startswith(("http://", "https://")):
            return written
        written = {"http": written}
    try:
        if isinstance(written, Mapping):
            if name := _kind_with(written.keys()):
                return TARGET_KINDS.load(name).settings.model_validate(written)
        elif callable(written) or _is_agent(written) or _adapters_for(written):
            return written
    except InputError as error:
        raise ValueError(str(error)) from None
    names = TARGET_KINDS.names()
    first = str(next(iter(written), "")) if isinstance(written, Mapping) else ""
    problem = "a target is module:function, or a mapping that names a kind, such as {http: URL}"
    raise ValueError(f"{problem}. {did_you_mean(first, names)}")


def target_keys(written: Any, keys: Collection[str | int]) -> set[str]:
    """The keys that the mapping at this place under `target` may have."""
    name = _kind_with(written.keys()) if isinstance(written, Mapping) else None
    return keys_at(TARGET_KINDS.load(name).settings, keys) if name else set()


def build_target(spec: Any, *, folder: Path) -> Target:
    """Nothing is started or contacted until the target is first called."""
    if isinstance(spec, TargetSettings) and (name := _kind_with(keys_at(type(spec)))):
        return _checked(name, _built(name, TARGET_KINDS.load(name).build, spec, folder))
    if isinstance(spec, str) and "://" in spec:
        raise InputError(Fault("the target is a URL", "Write it as target: {http: URL}."))
    found = import_object(spec, folder) if isinstance(spec, str) else spec
    for name, from_object in _adapters_for(found).items():
        if (target := _built(name, from_object, found, folder)) is not None:
            return _checked(name, target)
    if not inspect.isroutine(found):
        from goldgate.targets.frameworks import agent_function

        found = agent_function(found) or found
    return PythonTarget(found)


def _kind_with(keys: Collection[Any]) -> str | None:
    """A plugin's settings may hold a built-in's name, as in {docker: IMAGE, command: [...]}."""
    built_in = next((name for name in TARGET_KINDS.built_in if name in keys), None)
    if built_in and keys_at(TARGET_KINDS.load(built_in).settings).issuperset(keys):
        return built_in
    plugins = (name for name in TARGET_KINDS.names() if name not in TARGET_KINDS.built_in)
    return next((name for name in plugins if name in keys), built_in)


def _is_agent(found: object) -> bool:
    from goldgate.targets.frameworks import agent_function

    return agent_function(found) is not None


def _adapters_for(found: object) -> dict[str, Callable[[Any, Path], Target | None]]:
    """Going by the packages of its classes, no kind is imported until its objects are met."""
    if inspect.isroutine(found):
        return {}
    packages = (name for base in type(found).__mro__ for name in str(base.__module__).split("."))
    kinds = {name: TARGET_KINDS.load(name) for name in packages if name in TARGET_KINDS}
    return {name: kind.from_object for name, kind in kinds.items() if kind.from_object}


def _built(name: str, build: Callable[[Any, Path], Any], source: Any, folder: Path) -> Any:
    try:
        return build(source, folder)
    except GoldgateError:
        raise
    except Exception as error:
        problem = f"building the {name} target raised {describe_exception(error)}"
        raise InputError(Fault(problem, "Check its settings.")) from error


def _checked(name: str, built: Any) -> Target:
    is_async = callable(built) and inspect.iscoroutinefunction(built.__call__)
    if not (is_async and hasattr(built, "check_options") and hasattr(built, "aclose")):
        hint = "It needs check_options(options), async __call__(request) and async aclose()."
        raise InputError(Fault(f"the target kind '{name}' did not build a Target", hint))
    target: Target = built
    return target

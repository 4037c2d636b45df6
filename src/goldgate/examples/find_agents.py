"""Finding a project's agent by reading its source, none of which is run."""

import ast
import json
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MOST_FILES = 5_000
MOST_BYTES = 2**20

# Each is matched against a call with its imports resolved, as in `langgraph.graph.StateGraph`.
_MAKERS = {
    "LangGraph": r"langgraph\S*\.(StateGraph\(\)\S*\.compile|create_react_agent)"
    r"|langgraph_(swarm|supervisor)\S*\(\)\.compile|deepagents\.create_deep_agent",
    "LangChain": r"langchain\w*\.agents\S*\.(create_agent|AgentExecutor)",
    "OpenAI Agents SDK": r"agents(\.agent)?\.Agent",
    "pydantic-ai": r"pydantic_ai(\.agent)?\.Agent",
    "Strands": r"strands(\.agent)*\.Agent",
    "Google ADK": r"google\.adk\S*\.((Llm|Sequential|Parallel|Loop)?Agent|App|Workflow)",
    "LlamaIndex": r"llama_index\S*\.((Function|ReAct|CodeAct)Agent|AgentWorkflow(\.from_\w+)?"
    r"|as_(query|chat)_engine)",
}
_CALLED = r"\(\)(\.(with_config|clone)\(\))*"
_IMPORT = re.compile(
    rb"^\s*(?:from|import) +(?:lang|deepagents|agents|pydantic_ai|strands|google|llama_index)", re.M
)
_SKIPPED = ("node_modules", "site-packages", "__pycache__", "build", "dist", "tests", "test")
_USUAL_NAMES = ("root_agent", "agent", "graph", "app")
_MOST_HOPS = 200


@dataclass(frozen=True)
class FoundAgent:
    target: str
    framework: str


def find_agents(folder: Path) -> list[FoundAgent]:
    """The likeliest first: a deployed graph, one that no other uses, one with a usual name."""
    read = {path: _Module.read(path) for path in python_files(folder)}
    factories = dict(each for module in read.values() if module for each in module.factories())
    if factories:  # A file that calls one need not import the framework.
        sign = re.compile("|".join(factories).encode())
        read = {path: module or _Module.read(path, sign) for path, module in read.items()}
    agents = [
        (module, name, framework)
        for module in filter(None, read.values())
        for name, framework in module.agents(factories)
        if framework != "OpenAI Agents SDK" or not _has_own_agents(module.path, folder)
    ]
    used = {
        (module.origin(other), other)
        for module, name, _ in agents
        for other in module.names_within(name)
        if other != name
    }

    def rank(entry: tuple[_Module, str, str]) -> tuple[bool, bool, int, bool]:
        module, name, _ = entry
        is_used = (module.path.stem, name) in used or (module.path.parent.name, name) in used
        is_sample = any("example" in part for part in module.path.relative_to(folder).parts)
        return is_sample, is_used, len(module.path.parts), name not in _USUAL_NAMES

    found = [
        FoundAgent(_reference(module.path, name, folder), framework)
        for module, name, framework in sorted(agents, key=rank)
    ]
    return list({each.target: each for each in [*_deployed_graphs(folder), *found]}.values())


def _framework_of(made: str) -> str | None:
    fitting = (
        name for name, maker in _MAKERS.items() if re.fullmatch(f"(?:{maker}){_CALLED}", made)
    )
    return next(fitting, None)


def _has_own_agents(path: Path, folder: Path) -> bool:
    """Whether `import agents` would find the project's own module, and not the SDK."""
    own = (
        home / name
        for home in (folder, path.parent)
        for name in ("agents.py", "agents/__init__.py")
    )
    return any(each != path and each.exists() for each in own)


def python_files(folder: Path) -> Iterator[Path]:
    count = 0
    for parent, folders, files in os.walk(folder):
        here = Path(parent)
        folders[:] = sorted(
            name
            for name in folders
            if not (name.startswith(".") or name in _SKIPPED)
            and not any(os.path.lexists(here / name / s) for s in ("pyvenv.cfg", "conda-meta"))
        )
        for name in sorted(files):
            if name.endswith(".py") and name[:-3].isidentifier() and not name.startswith("test_"):
                yield here / name
                if (count := count + 1) == MOST_FILES:
                    return


def _deployed_graphs(folder: Path) -> Iterator[FoundAgent]:
    """Those in langgraph.json, unless it names a function that builds one."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        for entry in json.loads((folder / "langgraph.json").read_bytes())["graphs"].values():
            file, _, name = (entry if isinstance(entry, str) else entry["path"]).rpartition(":")
            path = Path(os.path.normpath(folder.absolute() / file))
            module = _Module.read(path, None)
            if module and name in module.assigned:
                yield FoundAgent(_reference(path, name, folder.absolute()), "LangGraph")


def _reference(path: Path, name: str, folder: Path) -> str:
    """A package's module is named as it is imported, and a lone script by its path."""
    relative = path.relative_to(folder)
    if len(relative.parts) > 1 and not path.with_name("__init__.py").exists():
        return f"{relative.as_posix()}:{name}"
    parts = [part for part in relative.with_suffix("").parts if part != "__init__"]
    if parts[:1] == ["src"] and not (folder / "src" / "__init__.py").exists():
        parts.pop(0)
    return f"{'.'.join(parts)}:{name}" if parts else f"{path.name}:{name}"


class _Module:
    def __init__(self, path: Path, tree: ast.Module) -> None:
        self.path = path
        self.assigned = _assignments(tree.body)
        self._functions = {n.name: n for n in tree.body if isinstance(n, ast.FunctionDef)}
        self._imports: dict[str, str] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                self._imports |= {a.asname: a.name for a in node.names if a.asname}
            elif isinstance(node, ast.ImportFrom):
                home = "." * node.level + (node.module or "")
                self._imports |= {a.asname or a.name: f"{home}.{a.name}" for a in node.names}

    @classmethod
    def read(cls, path: Path, sign: re.Pattern[bytes] | None = _IMPORT) -> "_Module | None":
        """None for a file that cannot be read, or that lacks the sign."""
        with suppress(OSError, SyntaxError, ValueError, RecursionError, MemoryError):
            if path.is_file() and path.stat().st_size <= MOST_BYTES:
                source = path.read_bytes()
                if sign is None or sign.search(source):
                    with warnings.catch_warnings(action="ignore"):
                        return cls(path, ast.parse(source))
        return None

    def factories(self) -> Iterator[tuple[str, str]]:
        """Each function that returns an agent, with its framework."""
        for name in self._functions:
            made = self._resolved(ast.Call(ast.Name(name), [], []), self.assigned, _MOST_HOPS)
            if framework := _framework_of(made):
                yield name, framework

    def agents(self, factories: dict[str, str]) -> Iterator[tuple[str, str]]:
        """Each module-level name that holds an agent, with its framework."""
        for name, value in self.assigned.items():
            made = self._resolved(value, self.assigned, _MOST_HOPS)
            imported = re.fullmatch(rf"[\w.]*\.(\w+){_CALLED}", made)
            if framework := _framework_of(made) or (imported and factories.get(imported[1])):
                yield name, framework

    def names_within(self, name: str) -> set[str]:
        return {node.id for node in ast.walk(self.assigned[name]) if isinstance(node, ast.Name)}

    def origin(self, name: str) -> str:
        """The last part of the name of the module that a name comes from."""
        imported = self._imports.get(name)
        return imported.rpartition(".")[0].rpartition(".")[2] if imported else self.path.stem

    def _resolved(self, node: ast.expr, names: dict[str, ast.expr], hops: int) -> str:
        """The expression with its names replaced by their origins, and without its arguments."""
        match node:
            case _ if not hops:
                return "?"
            case ast.Name(id=name) if name in names:
                return self._resolved(names[name], names, hops - 1)
            case ast.Name(id=name):
                return self._imports.get(name, name)
            case ast.Attribute(value=owner, attr=attribute):
                return f"{self._resolved(owner, names, hops - 1)}.{attribute}"
            case ast.Subscript(value=generic):
                return self._resolved(generic, names, hops - 1)
            case ast.Call(func=ast.Name(id=name)) if function := self._functions.get(name):
                returns = [n.value for n in ast.walk(function) if isinstance(n, ast.Return)]
                inside = self.assigned | _assignments(function.body)
                return (
                    self._resolved(returns[0], inside, hops - 1) if returns and returns[0] else "?"
                )
            case ast.Call(func=called):
                return f"{self._resolved(called, names, hops - 1)}()"
        return "?"


def _assignments(body: list[ast.stmt]) -> dict[str, ast.expr]:
    """Not those under an `if`, which is usually the guard of a script's main part."""
    found: dict[str, ast.expr] = {}
    for statement in body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name), *_], value=value):
                found[name] = _with_earlier(value, name, found)
            case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value):
                found[name] = _with_earlier(value, name, found)
            case ast.With(body=inner) | ast.Try(body=inner):
                found |= _assignments(inner)
    return found


def _with_earlier(value: ast.expr, name: str, found: dict[str, ast.expr]) -> ast.expr:
    """In `graph = graph.compile()`, the name on the right means its earlier value."""
    for node in list(ast.walk(value)) if name in found else ():
        match node:
            case ast.Attribute(value=ast.Name(id=owner)) if owner == name:
                node.value = found[name]
    return value

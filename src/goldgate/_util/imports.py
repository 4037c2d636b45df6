"""Finding the user's own objects, and Goldgate's optional dependencies."""

import importlib
import importlib.machinery
import json
import shlex
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from goldgate._util.user_code_guard import running_user_code
from goldgate.core.errors import Fault, InputError, describe_exception, did_you_mean

# Each folder that has been imported from, with those of its modules that made way for another's.
_set_aside: dict[Path, dict[str, ModuleType]] = {}


def import_object(reference: str, folder: Path) -> Any:
    """Import `module:name` or `path/to/file.py:name`, looking in `folder` first."""
    location, _, attribute = reference.rpartition(":")
    if not location or not attribute:
        raise InputError(
            Fault(f"'{reference}' does not name an object", "Write module:name, as in app:answer.")
        )
    if location.endswith(".py"):
        file = folder / location
        folder, location = file.parent, file.stem
    elif _is_only_under_src(location.partition(".")[0], folder):
        folder = folder / "src"
    found: Any = _import_from(location, folder.resolve())
    for name in attribute.split("."):
        if not hasattr(found, name):
            public = (other for other in dir(found) if not other.startswith("_"))
            raise InputError(Fault(f"'{location}' has no '{name}'", did_you_mean(name, public)))
        found = getattr(found, name)
    return found


def _is_only_under_src(top: str, folder: Path) -> bool:
    """A project with a `src` layout, which has not been installed."""
    find = importlib.machinery.PathFinder.find_spec
    elsewhere = [str(folder), *(entry for entry in sys.path if Path(entry) not in _set_aside)]
    is_under_src = top.isidentifier() and (folder / "src" / top / "__init__.py").is_file()
    return is_under_src and find(top, elsewhere) is None


def _import_from(module: str, folder: Path) -> ModuleType:
    _make_way(folder, module.partition(".")[0])
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    importlib.invalidate_caches()
    try:
        with running_user_code():
            return importlib.import_module(module)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # pytest's skip is one, and would leave a suite green
        raise InputError(_import_fault(module, folder, error)) from error


def _make_way(folder: Path, named: str) -> None:
    """Two suites in one process may each have an `app`, and a `tools` that it imports."""
    returning = _set_aside.setdefault(folder, {})
    for top in sys.modules.keys() & {path.stem for path in folder.glob("*")}:
        family = {k: v for k, v in sys.modules.copy().items() if k.partition(".")[0] == top}
        home = next(filter(None, map(_home, family, family.values())), folder)
        is_here = (folder / f"{top}.py").is_file() or (folder / top / "__init__.py").is_file()
        if home == folder or top in sys.stdlib_module_names:
            continue
        if home in _set_aside and (is_here or any((folder / top).rglob("*.py"))):
            _set_aside[home] |= family
        elif not (is_here and top == named):
            continue
        for name in family:
            del sys.modules[name]
    sys.modules.update(returning)
    returning.clear()


def _home(name: str, module: ModuleType) -> Path | None:
    """The folder from which a module was found, if it has a file."""
    if not isinstance(file := getattr(module, "__file__", None), str):
        return None
    depth = name.count(".") + 1 + (Path(file).stem == "__init__")
    return Path(*Path(file).parts[:-depth]).resolve()


def _import_fault(module: str, folder: Path, error: BaseException) -> Fault:
    if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
        return Fault(
            f"there is no module '{module}' in {folder} or among the installed packages",
            "Modules resolve from the suite file's folder.",
        )
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(folder)]
    where = f" at {Path(own[0].filename).name} line {own[0].lineno}" if own else ""
    return Fault(
        f"importing '{module}' raised {describe_exception(error)}{where}",
        f"Check that `python -c 'import {module}'` works in {folder}.",
    )


def lazy_exports(package: str, homes: Mapping[str, Sequence[str]]) -> Callable[[str], Any]:
    """A package's `__getattr__`, which imports each name from its module on first use."""

    def find(name: str) -> Any:
        for home, names in homes.items():
            if name in names:
                relative = home if home.startswith(".") else f".{home}"
                return getattr(importlib.import_module(relative, package), name)
        raise AttributeError(f"module '{package}' has no attribute '{name}'")

    return find


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            Fault(f"{purpose} needs the '{extra}' extra", f"Run: {install_command(extra)}")
        ) from error


def install_command(extra: str) -> str:
    """Goldgate is not published, so the command names the place it was installed from."""
    url = urlsplit(_origin().get("url", ""))
    if "vcs_info" in _origin():
        requirement = f"goldgate[{extra}] @ git+{_without_credentials(url)}"
    else:
        path = unquote(url.path) if url.scheme == "file" else "path/to/goldgate"
        requirement = f"{path}[{extra}]"
    return f"pip install {shlex.quote(requirement)}"


def git_origin() -> str | None:
    """The remote commit that Goldgate was installed from, which another machine can install."""
    origin = _origin()
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" not in origin or url.scheme == "file":
        return None
    return f"git+{_without_credentials(url)}@{origin['vcs_info']['commit_id']}"


def _without_credentials(url: SplitResult) -> str:
    host = url.netloc if url.scheme == "ssh" else url.netloc.rpartition("@")[2]
    return url._replace(netloc=host).geturl()


def _origin() -> Any:
    from importlib import metadata

    try:
        return json.loads(metadata.distribution("goldgate").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return {}

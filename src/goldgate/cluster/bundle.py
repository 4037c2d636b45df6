"""What workers are sent of a suite: its code and settings, and no secret that a disk would hold."""

import os
import stat
import sys
from collections.abc import Callable, Collection, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from goldgate._util.secrets import may_be_secret
from goldgate.cluster.messages import BundledFile, SuiteBundle
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.suite import Suite
from goldgate.suite.environment import variables_in

MOST_BYTES = 100 * 2**20
MOST_FILES = 20_000

_DRIVER_SETTINGS = (
    *("target", "options", "fixture", "user", "traces", "replay"),
    *("timeout", "rate_limit_retries", "price", "redact"),
)
"""Those that `Suite.driver` reads."""
_CLUTTER = (".*", "__pycache__", "node_modules")
_KEY_FILES = (
    *("*.env", "*.pem", "*.key", "*.p12", "*.pfx", "id_rsa*", "id_ecdsa*", "id_ed25519*"),
    *(
        name + end
        for name in ("credentials", "secrets")
        for end in ("", ".json", ".yaml", ".yml", ".toml", ".ini", ".txt", ".csv")
    ),
)
_SHORTEST_SECRET = 8
_EXCLUDE = "list it under `cluster: {exclude: [...]}`"


def bundle_suite(
    suite: Suite, cases: Collection[Case], warn: Callable[[str], None], *, in_place: bool
) -> SuiteBundle:
    """Only what obtaining a run needs: the judge's key, for one, stays here."""
    written = {key: suite.written[key] for key in _DRIVER_SETTINGS if key in suite.written}
    asked = suite.settings.cluster.env
    with suite.locate_errors("cluster", "env"):
        for name in asked:
            if not os.environ.get(name):
                raise InputError(Fault(f"{name} is not set", f"Export {name}, then run again."))
    with suite.locate_errors():
        entries = None if in_place else _entries(suite, warn)
    return SuiteBundle(
        written=written,
        path=suite.path,
        folder=suite.folder,
        entries=entries,
        import_path=sys.path if in_place else [],
        variables={name: os.environ.get(name) for name in (*variables_in(written), *asked)},
        cases=list(cases),
    )


def _entries(suite: Suite, warn: Callable[[str], None]) -> list[BundledFile]:
    folder, secrets = suite.folder.resolve(), _secret_values()
    # A variable may hold the path of a key file, rather than a key.
    key_files = {Path(os.path.realpath(value)) for value in secrets.values() if _is_file(value)}
    secrets = {name: value for name, value in secrets.items() if not _is_file(value)}
    own_files = {path.resolve() for path in suite.input_files()}
    found: dict[Path, os.stat_result] = {}
    withheld: list[str] = []
    size = 0
    try:
        for path, status in _walk(folder, folder, suite.settings.cluster.exclude):
            is_file = stat.S_ISREG(status.st_mode)
            if path in own_files:
                continue
            is_key = is_file and (path in key_files or _matches(path.name, _KEY_FILES))
            if is_key or not (is_file or stat.S_ISDIR(status.st_mode)):
                withheld.append(path.relative_to(folder).as_posix())
                continue
            found[path] = status
            size += status.st_size if is_file else 0
            if size > MOST_BYTES or len(found) > MOST_FILES:
                raise _too_large(found, folder)
        entries = [_entry(path, status, folder, secrets) for path, status in found.items()]
    except OSError as error:
        problem = f"this cannot be sent to the workers: {error.strerror}"
        raise InputError(
            Fault(problem, f"Make it readable, or {_EXCLUDE}.", error.filename)
        ) from None
    if withheld:
        warn(f"workers are not sent links and key files: {', '.join(withheld):.500}")
    return entries


def _walk(
    folder: Path, top: Path, excluded: Collection[str]
) -> Iterator[tuple[Path, os.stat_result]]:
    patterns = [pattern.removeprefix("./").rstrip("/") for pattern in excluded]
    for path in sorted(folder.iterdir()):
        if _matches(path.name, (*_CLUTTER, *patterns)):
            continue
        if _matches(path.relative_to(top).as_posix(), patterns):
            continue
        status = path.lstat()
        if not stat.S_ISDIR(status.st_mode):
            yield path, status
        elif not ((path / "pyvenv.cfg").exists() or (path / "conda-meta").exists()):
            yield path, status
            yield from _walk(path, top, patterns)


def _matches(name: str, patterns: Collection[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _entry(
    path: Path, status: os.stat_result, folder: Path, secrets: dict[str, str]
) -> BundledFile:
    content = None if stat.S_ISDIR(status.st_mode) else path.read_bytes()
    for name, value in secrets.items():
        if content and os.fsencode(value) in content:
            problem = f"this file holds the value of {name}, which must not reach a worker's disk"
            raise InputError(Fault(problem, f"Take the value out, or {_EXCLUDE}.", path))
    return BundledFile(path.relative_to(folder).as_posix(), stat.S_IMODE(status.st_mode), content)


def _secret_values() -> dict[str, str]:
    return {
        name: value.strip()
        for name, value in os.environ.items()
        if len(value.strip()) >= _SHORTEST_SECRET and may_be_secret(name, value)
    }


def _is_file(text: str) -> bool:
    try:
        return Path(text).is_file()
    except OSError:  # too long to be a path
        return False


def _too_large(found: dict[Path, os.stat_result], folder: Path) -> InputError:
    largest = max(found, key=lambda path: found[path].st_size).relative_to(folder)
    return InputError(
        Fault(
            f"the suite's folder is too large to send to workers: the limit is {MOST_FILES:,} "
            f"files and {MOST_BYTES // 2**20} MB, and its largest so far is {largest}",
            f"If the target does not need a file or folder, {_EXCLUDE}.",
        )
    )

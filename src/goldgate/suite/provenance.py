"""Which code and which options made a run, as its results record them."""

import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from goldgate._util.secrets import is_secret_field, is_secret_setting, mask_credentials
from goldgate.runner.redaction import REDACTED
from goldgate.suite.suite import Suite

GIT_SECONDS = 10

_COMMIT_LINE = "# branch.oid "


def git_state(folder: Path) -> tuple[str | None, bool | None]:
    """The commit, and whether a tracked file differs from it. Both are unknown outside git."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
    try:
        done = subprocess.run(
            [*command, "--no-ahead-behind"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=GIT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None, None
    lines = done.stdout.decode(errors="replace").splitlines()
    commit = next((each for each in lines if each.startswith(_COMMIT_LINE)), "")
    commit = commit.removeprefix(_COMMIT_LINE)
    if not commit.isalnum():  # It is "(initial)" before the first commit.
        return None, None
    return commit, any(not line.startswith("#") for line in lines)


def shown_options(suite: Suite) -> dict[str, Any]:
    """As written, so `${NAME}` stays a name, and without what is redacted or looks secret."""

    def shown(name: str, value: Any) -> Any:
        if value is None or isinstance(value, bool):
            return value
        if is_secret_setting(name) or is_secret_field(name):
            return REDACTED
        if isinstance(value, Mapping):
            return {str(key): shown(str(key), item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [shown(name, item) for item in value]
        if isinstance(value, str):
            return suite.redactor.text(mask_credentials(value, REDACTED))
        if isinstance(value, int | float):
            return value if abs(value) < float("inf") else str(value)
        return f"<{type(value).__name__}>"  # A client's repr may hold its key.

    options: dict[str, Any] = shown("", suite.written.get("options", {}))
    return options

"""The files that a team commits for the gate, each of which states its format and version."""

from pathlib import Path
from typing import Any

from goldgate.core.errors import Fault, InputError
from goldgate.files import read_document
from goldgate.files.validation import refuse_version


def read_stored(path: Path | str, form: str, newest: int, hint: str) -> dict[str, Any]:
    try:
        data, noun = read_document(path), form.removeprefix("goldgate-")
    except InputError:
        lines = Path(path).read_bytes().splitlines() if Path(path).is_file() else []
        for number, line in enumerate(lines, 1):
            if line.startswith(b"<<<<<<< "):
                problem = "this file has a merge conflict"
                raise InputError(Fault(problem, hint, path, f"line {number}")) from None
        raise
    version = data.get("version") if isinstance(data, dict) else None
    if type(version) is not int or data.get("format") != form:
        raise InputError(Fault(f"this is not a Goldgate {noun}", hint, path))
    if version > newest:
        refuse_version(noun, version, newest, path)
    return dict(data)

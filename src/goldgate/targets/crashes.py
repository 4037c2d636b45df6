"""Saying what went wrong in the user's code, and where."""

import sysconfig
import traceback
from pathlib import Path

from goldgate.core.errors import GoldgateError, TargetError, describe_exception

_LONGEST = 2000
_OURS = str(Path(__file__).parents[1])


def describe_crash(error: BaseException, who: str) -> str:
    if isinstance(error, TargetError):
        return str(error)
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    try:
        what = describe_exception(error)
    except Exception:  # its __str__ is broken too
        what = type(error).__name__
    if len(what) > _LONGEST:
        # Cutting between words leaves no half of a secret, which masking would miss.
        what = f"{what[:_LONGEST].rpartition(' ')[0]} ..."
    # Our own errors are described by a sentence, with no name of a type before it.
    verb = "failed:" if isinstance(error, GoldgateError) else "raised"
    return f"{who} {verb} {what}{user_code_location(error)}"


def user_code_location(error: BaseException) -> str:
    """The innermost line of the user's own code, else of a library that they installed."""
    paths = sysconfig.get_paths()
    frames = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_code.co_filename.startswith((_OURS, "<frozen"))
    ]
    installed = [frame for frame in frames if "-packages" in frame[0]]
    own = [
        frame
        for frame in frames
        if frame not in installed and not frame[0].startswith(paths["stdlib"])
    ]
    if not own and not installed:
        return ""
    file, line = (own or installed)[-1]
    return f" (at {Path(file).name} line {line})"

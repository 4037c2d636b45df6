"""A command line as a list of words."""

import shlex
import sys


def split_command(command: str) -> list[str]:
    """Split as a shell does. On Windows a backslash is part of a path, and escapes nothing."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""
    return list(lexer)

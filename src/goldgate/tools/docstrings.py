"""A tool's description, and its parameters', from a Google, NumPy or Sphinx docstring.

docstring-parser is not used: it drops sections such as Returns, and a whole list for one stray
line. Cassettes store this text, so either would show as drift.
"""

import re

_PARAMETER_SECTIONS = ("args", "arguments", "parameters", "params", "keyword args")
_HEADING = r"(?m)^(?:([A-Z][A-Za-z ]{2,20}):[ \t]*$|([A-Z][A-Za-z ]{2,20})\n-{3,}[ \t]*$)"
_FIELD = r"(?m)^:(\w+)([^:\n]*):(.*(?:\n[ \t]+.*)*)\n?"


def read_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """The text without its list of parameters, and what that list says of each."""
    parameters = {
        words.split()[-1]: " ".join(text.split())
        for kind, words, text in re.findall(_FIELD, docstring)
        if kind in ("param", "arg") and words.split()
    }
    text = re.sub(_FIELD, "", docstring)
    headings = list(re.finditer(_HEADING, text))
    kept = [text[: headings[0].start()] if headings else text]
    for index, heading in enumerate(headings, 1):
        end = headings[index].start() if index < len(headings) else len(text)
        if (heading[1] or heading[2]).lower() in _PARAMETER_SECTIONS:
            listed, rest = _entries(text[heading.end() : end], numpy=heading[2] is not None)
            parameters |= listed
            kept.append(rest)
        else:
            kept.append(text[heading.start() : end])
    return "\n\n".join(part.strip() for part in kept if part.strip()), parameters


def _entries(section: str, *, numpy: bool) -> tuple[dict[str, str], str]:
    """The entries of a section, and any prose that follows them."""
    lines = [line for line in section.splitlines() if line.strip()]
    depths = [len(line) - len(line.lstrip()) for line in lines]
    words: dict[str, list[str]] = {}
    current: list[str] = []
    end = len(lines)
    for index, (line, depth) in enumerate(zip(lines, depths, strict=True)):
        entry = re.fullmatch(r"(\w+)\s*(?:\(.*?\))?\s*(?::(.*))?", line.strip())
        if depth > depths[0]:
            current += line.split()
        elif depth == depths[0] and entry:
            # After NumPy's colon stands the type.
            current = words[entry[1]] = [] if numpy else (entry[2] or "").split()
        else:
            end = index
            break
    return {name: " ".join(said) for name, said in words.items()}, "\n".join(lines[end:])

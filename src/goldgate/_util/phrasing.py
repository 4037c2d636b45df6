"""Counts, lists and long text, as they stand in a sentence."""

from collections.abc import Sequence

ITEMS_NAMED = 5
LONGEST_LINE = 160


def pluralize(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def truncate(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def one_line(text: str, most: int = LONGEST_LINE) -> str:
    """Text from elsewhere, as part of one short line."""
    return truncate(" ".join(text[: 4 * most].split()), most)


def format_list(
    names: Sequence[str], most: int = ITEMS_NAMED, *, longest: int = LONGEST_LINE
) -> str:
    """The first few, each on one short line, and a count of the others."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(one_line(name, longest) for name in names[:most]) + more


def case_name(case_id: str) -> str:
    """To open a sentence with. A bare number would be read as a count: "7 regressed"."""
    return f"case {one_line(case_id)}" if case_id.isdigit() else one_line(case_id)


def escape_surrogates(text: str) -> str:
    """With lone surrogates escaped, since UTF-8 cannot hold them."""
    return text.encode(errors="backslashreplace").decode()

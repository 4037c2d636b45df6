"""Setting keys of a list's items, and adding items, in JSON, JSON Lines and YAML text."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from goldgate.core.errors import Fault, InputError
from goldgate.files.documents import document_format, read_document
from goldgate.files.edits import Splice, append_lines, apply_splices, encode_for_file, line_ending
from goldgate.files.json_text import members, parse_json, root_offset
from goldgate.files.parsed_values import ParseError
from goldgate.files.text import read_encoded
from goldgate.files.yaml_text import child_nodes, dump_yaml, parse_yaml

Item = Mapping[str, Any]
Changes = Mapping[int, Item]


def document_items(path: Path, under: Sequence[str | int]) -> list[Any]:
    return _listed(read_document(path), under)


def _listed(document: Any, under: Sequence[str | int]) -> list[Any]:
    return list(document[under[0]] if under else document)


def edit_document(
    path: Path, under: Sequence[str | int], changes: Changes, added: Sequence[Item]
) -> bytes:
    """`changes` is by index in the list, which is the document or is under one key of it."""
    text, encoding = read_encoded(path)
    wanted = document_items(path, under)
    try:
        for index, change in changes.items():
            wanted[index] = {**wanted[index], **change}
        text, result = _edited(text, document_format(path, text), under, changes, added)
    except (ParseError, yaml.YAMLError, TypeError, IndexError):
        result = None
    # Anchors and unusual layouts can make a local change mean something else.
    if _canonical(result) != _canonical([*wanted, *added]):
        hint = "Make the change by hand, or rewrite the file with `goldgate cases convert`."
        raise InputError(Fault("this layout cannot be edited safely", hint, path))
    return encode_for_file(text, encoding, path)


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _edited(
    text: str, kind: str, under: Sequence[str | int], changes: Changes, added: Sequence[Item]
) -> tuple[str, list[Any]]:
    """The new text, and the items that it holds when read again."""
    if kind == "yaml":
        text = apply_splices(text, _yaml_splices(text, under, changes, added))
        return text, _listed(parse_yaml(text), under)
    if kind == "json":
        text = apply_splices(text, _json_splices(text, under, changes, added))
        return text, _listed(parse_json(text), under)
    line = re.compile(r"\S[^\r\n]*")
    starts = [found.start() for found in line.finditer(text)]
    splices = [each for at in changes for each in _json_keys(text, starts[at], changes[at])]
    text = append_lines(apply_splices(text, splices), map(_json, added))
    return text, [parse_json(each) for each in line.findall(text)]


def _json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _gap_before(text: str, offset: int) -> str:
    start = offset
    while text[start - 1].isspace():
        start -= 1
    return text[start:offset]


def _json_keys(text: str, offset: int, change: Item) -> Iterator[Splice]:
    entries = list(members(text, offset))
    present, first, last = {each.key: each for each in entries}, entries[0], entries[-1]
    gap = _gap_before(text, first.start) or " "
    for key, value in change.items():
        entry = f"{_json(key)}: {_json(value)}"
        if key in present:
            yield Splice(present[key].value_start, present[key].end, _json(value))
        elif key == "id":
            yield Splice(first.start, first.start, f"{entry},{gap}")
        else:
            yield Splice(last.end, last.end, f",{gap}{entry}")


def _json_splices(
    text: str, under: Sequence[str | int], changes: Changes, added: Sequence[Item]
) -> Iterator[Splice]:
    offset = root_offset(text)
    for key in under:
        offset = next(each.value_start for each in members(text, offset) if each.key == key)
    items = list(members(text, offset))
    for index, change in changes.items():
        yield from _json_keys(text, items[index].start, change)
    last = items[-1]
    gap = _gap_before(text, last.start) or " "
    indent = 2 if "\n" in gap and "\n" in text[last.start : last.end] else None
    for item in added:
        yield Splice(last.end, last.end, f",{gap}" + _json(item, indent).replace("\n", gap))


def _yaml_splices(
    text: str, under: Sequence[str | int], changes: Changes, added: Sequence[Item]
) -> Iterator[Splice]:
    # The Python parser, because its marks count characters.
    listing: Any = next(yaml.compose_all(text, yaml.SafeLoader))
    for key in under:
        listing = child_nodes(listing)[key][1]
    for index, change in changes.items():
        yield from _yaml_keys(text, listing.value[index], change)
    for item in added:
        if listing.flow_style:
            end = _end_of(text, listing.value[-1])
            yield Splice(end, end, f", {dump_yaml(item, inline=True)}")
        else:
            block = textwrap.indent(dump_yaml([item]), " " * listing.start_mark.column)
            yield _line_after(text, listing, block.rstrip("\n").replace("\n", line_ending(text)))


def _yaml_keys(text: str, node: Any, change: Item) -> Iterator[Splice]:
    present = {key.value: (key, value) for key, value in node.value}
    first = node.value[0][0].start_mark
    margin = " " * first.column
    for name, value in change.items():
        entry = dump_yaml({name: value}, inline=True)[1:-1]
        if name in present:
            key, old = present[name]
            yield Splice(key.start_mark.index, _end_of(text, old), entry)
        elif name == "id" or node.flow_style:
            gap = ", " if node.flow_style else line_ending(text) + margin
            yield Splice(first.index, first.index, entry + gap)
        else:
            yield _line_after(text, node, margin + entry)


def _end_of(text: str, node: Any) -> int:
    """Where a node's own text ends. The mark of a block also spans the comments after it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        node = last[1] if isinstance(node, yaml.MappingNode) else last
    start = int(node.start_mark.index)
    return start + len(text[start : node.end_mark.index].rstrip())


def _line_after(text: str, node: Any, line: str) -> Splice:
    found = re.compile(r"[\r\n]").search(text, _end_of(text, node))
    end = found.start() if found else len(text)
    return Splice(end, end, line_ending(text) + line)

"""Changing, adding and removing the items of a list, in JSON, JSON Lines and YAML text."""

import contextlib
import json
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from goldgate.core.errors import Fault, InputError
from goldgate.files.documents import document_format, read_document
from goldgate.files.edits import Splice, append_lines, apply_splices, encode_for_file, line_ending
from goldgate.files.json_text import members, parse_json, root_offset
from goldgate.files.parsed_values import ParseError
from goldgate.files.text import read_encoded
from goldgate.files.yaml_text import Loader, child_nodes, dump_yaml, parse_yaml

Item = Mapping[str, Any]
Changes = Mapping[int, Item]
Span = tuple[int, int]

_LINE = re.compile(r"\S[^\r\n]*")
_LINE_END = re.compile(r"\r\n?|\n|\Z")
_UNREADABLE = (ParseError, yaml.YAMLError, TypeError, IndexError)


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
    except _UNREADABLE:
        result = None
    # Anchors and unusual layouts can make a local change mean something else.
    if _canonical(result) != _canonical([*wanted, *added]):
        raise _unsafe(path)
    return encode_for_file(text, encoding, path)


def edit_item(
    path: Path,
    under: Sequence[str | int],
    index: int,
    count: int,
    change: Callable[[Any], Item | None],
) -> tuple[bytes, Item | None]:
    """The file with one of its `count` items replaced by what `change` makes of it, and that item.

    None removes it. Only the keys that differ are rewritten, and where the layout allows, only
    that item is parsed, which keeps the edit quick in a long file.
    """
    text, encoding = read_encoded(path)
    kind = document_format(path, text)
    try:
        if kind == "yaml":
            span = _own_lines(text, under, index, count)
            start, end = span or (0, len(text))
            where = ((), 0) if span else (under, index)
            part, item = _yaml_item_edited(text[start:end], *where, change)
            splice = Splice(start, end, part)
        else:
            splice, item = _json_item_edited(text, kind, under, index, change)
    except _UNREADABLE:
        raise _unsafe(path) from None
    if item is None:
        splice = _without_second_gap(text, splice)
    return encode_for_file(apply_splices(text, [splice]), encoding, path), item


def _unsafe(path: Path) -> InputError:
    hint = "Make the change by hand, or rewrite the file with `goldgate cases convert`."
    return InputError(Fault("this layout cannot be edited safely", hint, path))


def _without_second_gap(text: str, splice: Splice) -> Splice:
    """Of the blank lines on either side of a removed item, one is enough."""
    end = line_ending(text)
    if text.endswith(end * 2, 0, splice.start):
        if splice.text.startswith(end):
            return splice._replace(text=splice.text.removeprefix(end))
        if not splice.text and splice.end == len(text):
            return splice._replace(start=splice.start - len(end))
    return splice


def _differing(old: Item, new: Item) -> tuple[Item, list[str]]:
    """The keys to set, and those to remove."""
    changed = {k: v for k, v in new.items() if k not in old or _canonical(old[k]) != _canonical(v)}
    return changed, [key for key in old if key not in new]


def _without_entry(spans: Sequence[Span], index: int) -> Splice:
    """Takes the comma or the indentation along."""
    if index + 1 < len(spans):
        return Splice(spans[index][0], spans[index + 1][0], "")
    return Splice(spans[index - 1][1] if index else spans[index][0], spans[index][1], "")


def _line_end(text: str, offset: int) -> re.Match[str]:
    found = _LINE_END.search(text, offset)
    assert found, "the end of the text ends a line"
    return found


def _line_start(text: str, offset: int) -> int:
    return max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1


def _json_item_edited(
    text: str,
    kind: str,
    under: Sequence[str | int],
    index: int,
    change: Callable[[Any], Item | None],
) -> tuple[Splice, Item | None]:
    if kind == "jsonl":
        spans = [found.span() for found in _LINE.finditer(text)]
    else:
        spans = [(each.start, each.end) for each in members(text, _list_offset(text, under))]
    start, end = spans[index]
    part = text[start:end]
    old = parse_json(part)
    if (new := change(old)) is None:
        return _without_entry(spans, index), None
    if not isinstance(old, dict):
        return Splice(start, end, _json(new)), new
    changed, removed = _differing(old, new)
    part = apply_splices(part, _json_keys(part, 0, changed))
    for key in removed:
        entries = list(members(part, 0))
        at = [each.key for each in entries].index(key)
        part = apply_splices(part, [_without_entry([(e.start, e.end) for e in entries], at)])
    return Splice(start, end, part), parse_json(part)


def _own_lines(text: str, under: Sequence[str | int], index: int, count: int) -> Span | None:
    """Where an item of a block list stands, if it means the same without the rest of the file."""
    head = re.search(rf"(?m)^{re.escape(str(under[0]))}:", text) if under else re.match("", text)
    opening = re.compile(r"(?:[ \t]*+(?:---)?[ \t]*+(?:#.*+)?\r?\n)*+( *)-\s")
    if not (first := head and opening.match(text, head.end())):
        return None
    margin = first[1]
    starts = [
        each.start() for each in re.compile(rf"(?m)^{margin}-\s").finditer(text, first.start(1))
    ]
    # Every item opens with such a line, so if the counts agree, no other line does.
    if len(starts) != count:
        return None
    start = starts[index]
    after = re.compile(rf"(?m)^ {{0,{len(margin)}}}[^\s#]").search(text, start + len(margin) + 1)
    end = after.start() if after else len(text)
    try:
        events = list(yaml.parse(text[start:end], Loader))
    except yaml.YAMLError:
        return None
    return None if any(getattr(event, "anchor", None) for event in events) else (start, end)


def _yaml_item_edited(
    text: str, under: Sequence[str | int], index: int, change: Callable[[Any], Item | None]
) -> tuple[str, Item | None]:
    items = _listed(parse_yaml(text), under)
    old, listing = items[index], _yaml_list(text, under)
    node = listing.value[index]
    if (new := change(old)) is None:
        text = apply_splices(text, [_without_yaml_item(text, listing, index)])
    elif not isinstance(old, dict):
        inline = dump_yaml(new, inline=True)
        text = apply_splices(text, [Splice(node.start_mark.index, _end_of(text, node), inline)])
    else:
        changed, removed = _differing(old, new)
        text = apply_splices(text, _yaml_keys(text, node, changed))
        for key in removed:
            node = _yaml_list(text, under).value[index]
            text = apply_splices(text, [_without_yaml_key(text, node, key)])
    items[index : index + 1] = [] if new is None else [new]
    if _canonical(_listed(parse_yaml(text) or [], under)) != _canonical(items):
        raise ParseError("an anchor carries the change to other items", "")
    return text, new


def _without_yaml_item(text: str, listing: Any, index: int) -> Splice:
    spans = [(each.start_mark.index, _end_of(text, each)) for each in listing.value]
    if listing.flow_style:
        return _without_entry(spans, index)
    start, end = spans[index]
    return Splice(_line_start(text, text.rfind("-", 0, start)), _line_end(text, end).end(), "")


def _without_yaml_key(text: str, node: Any, name: str) -> Splice:
    spans = [(key.start_mark.index, _end_of(text, value)) for key, value in node.value]
    index = {key.value: at for at, (key, _) in enumerate(node.value)}.get(name)
    if index is None:
        raise ParseError("the key is merged in from elsewhere", "")
    if node.flow_style or index == 0:  # The first key shares its line with the dash.
        return _without_entry(spans, index)
    start, end = spans[index]
    return Splice(_line_start(text, start), _line_end(text, end).end(), "")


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
    starts = [found.start() for found in _LINE.finditer(text)]
    splices = [each for at in changes for each in _json_keys(text, starts[at], changes[at])]
    text = append_lines(apply_splices(text, splices), map(_json, added))
    return text, [parse_json(each) for each in _LINE.findall(text)]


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


def _list_offset(text: str, under: Sequence[str | int]) -> int:
    offset = root_offset(text)
    for key in under:
        offset = next(each.value_start for each in members(text, offset) if each.key == key)
    return offset


def _json_splices(
    text: str, under: Sequence[str | int], changes: Changes, added: Sequence[Item]
) -> Iterator[Splice]:
    items = list(members(text, _list_offset(text, under)))
    for index, change in changes.items():
        yield from _json_keys(text, items[index].start, change)
    last = items[-1]
    gap = _gap_before(text, last.start) or " "
    indent = 2 if "\n" in gap and "\n" in text[last.start : last.end] else None
    for item in added:
        yield Splice(last.end, last.end, f",{gap}" + _json(item, indent).replace("\n", gap))


def _yaml_list(text: str, under: Sequence[str | int]) -> Any:
    # The Python parser, because its marks count characters.
    listing: Any = next(yaml.compose_all(text, yaml.SafeLoader))
    for key in under:
        listing = child_nodes(listing)[key][1]
    return listing


def _yaml_splices(
    text: str, under: Sequence[str | int], changes: Changes, added: Sequence[Item]
) -> Iterator[Splice]:
    listing = _yaml_list(text, under)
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
        if name in present and (lines := _block_lines(text, present[name][1], value)):
            yield lines
        elif name in present:
            key, old = present[name]
            yield Splice(key.start_mark.index, _end_of(text, old), entry)
        elif name == "id" or node.flow_style:
            gap = ", " if node.flow_style else line_ending(text) + margin
            yield Splice(first.index, first.index, entry + gap)
        else:
            yield _line_after(text, node, margin + entry)


def _block_lines(text: str, old: Any, value: Any) -> Splice | None:
    """A list with a line for each entry stays so, and the entries that stay keep their comments."""
    is_block = isinstance(old, yaml.SequenceNode) and not old.flow_style
    if not (is_block and isinstance(value, list) and value and text[old.start_mark.index] == "-"):
        return None
    start = offset = _line_start(text, old.start_mark.index)
    kept = {}
    for each in old.value:
        end = _line_end(text, _end_of(text, each))
        with contextlib.suppress(ParseError, TypeError):  # An alias cannot be read alone.
            (entry,) = parse_yaml(text[offset : end.end()])
            kept[_canonical(entry)] = text[offset : end.start()]
        offset = end.end()
    dash = " " * old.start_mark.column + "- "
    lines = (kept.get(_canonical(each)) or dash + dump_yaml(each, inline=True) for each in value)
    return Splice(start, end.start(), line_ending(text).join(lines))


def _end_of(text: str, node: Any) -> int:
    """Where a node's own text ends. The mark of a block also spans the comments after it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        node = last[1] if isinstance(node, yaml.MappingNode) else last
    start = int(node.start_mark.index)
    return start + len(text[start : node.end_mark.index].rstrip())


def _line_after(text: str, node: Any, line: str) -> Splice:
    end = _line_end(text, _end_of(text, node)).start()
    return Splice(end, end, line_ending(text) + line)

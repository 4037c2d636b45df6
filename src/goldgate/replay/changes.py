"""What changed between a recorded request and a new one."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from goldgate._util.json_values import as_text, parsed_if_json
from goldgate._util.phrasing import one_line
from goldgate.core.fingerprint import fingerprint
from goldgate.core.traffic import Change, ChangeKind
from goldgate.replay.lines import Piece, changed_lines, overlap
from goldgate.replay.matching import PROPERTY_ORDER, Matcher
from goldgate.replay.requests import ModelRequest
from goldgate.replay.views import RequestView, view_request

MAX_COMPARED = 50
"""How many of a run's unmatched requests, and of the recorded ones, are compared."""

_VOLATILE = re.compile(
    r"(?P<uuid>[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})"
    r"|(?P<hex>\b[0-9a-f]{16,}\b)|(?P<number>\d+)"
    r"|(?P<name>\b(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|January|February|March|April|May"
    r"|June|July|August|September|October|November|December)\b)"
)
_PATTERNS = {"uuid": "[0-9a-fA-F-]{36}", "hex": "[0-9a-f]+", "number": r"\d+", "name": r"\w+"}


def compare_requests(old: ModelRequest, new: ModelRequest, matcher: Matcher) -> list[Change]:
    """Empty only if the requests match."""
    before, after = view_request(old), view_request(new)
    changes = [*_settings(before, after, matcher), *_results(before, after, matcher)]
    for role in ("user", "assistant"):
        pieces = changed_lines(_said(before, role), _said(after, role), matcher)
        changes += [Change("context", role, *piece) for piece in pieces]
    if old.endpoint != new.endpoint:
        changes.append(Change("parameter", "endpoint", old.endpoint, new.endpoint))
    if not changes and matcher.key(old) != matcher.key(new):
        # What the view leaves out, such as an image, a blank line or the order of the tools.
        old_body, new_body = matcher.normalised(old), matcher.normalised(new)
        for key in old_body | new_body:
            kind: ChangeKind = "context" if key == new.message_key else "parameter"
            pieces = _leaves(old_body.get(key), new_body.get(key), "")
            changes += [Change(kind, key, *piece) for piece in pieces]
    return list(dict.fromkeys(changes))


def find_changes(
    unused: Sequence[ModelRequest],
    missed: Sequence[ModelRequest],
    said: str,
    matcher: Matcher,
    fresh: int = 0,
) -> list[Change]:
    """Why a run's requests missed, given the recorded ones that were not replayed.

    The first miss is compared whole. Later ones follow fresh replies, so only their settings and
    the results of equal tool calls count, and no line that quotes `said`, the models' own text.
    That goes for the first too, if the run got `fresh` replies before it.
    """
    if not missed:
        return (
            [Change("code", "model call", _outline(unused[0]), None)]
            if unused and not fresh
            else []
        )
    recorded = [(each, view_request(each)) for each in unused]
    quotes = [line for line in map(str.strip, said.splitlines()) if len(line) > 2]
    changes = []
    for number, request in enumerate(missed, fresh):
        view = view_request(request)
        alike = [each for each in recorded if _is_embedding(each[0]) == _is_embedding(request)]
        closest = max(alike, key=lambda each: similarity(each[1], view), default=None)
        if number == 0 and closest:
            changes += compare_requests(closest[0], request, matcher)
        elif number == 0:
            changes.append(Change("code", "model call", None, _outline(request)))
        elif closest and _shared_settings(closest[1], view) >= 0.5:
            changes += [
                change
                for change in _settings(closest[1], view, matcher)
                if change.kind != "prompt"
                or not any(quote in f"{change.before}\n{change.after}" for quote in quotes)
            ]
            changes += _results(closest[1], view, matcher)
    return list(dict.fromkeys(changes))


def suggest_mask(change: Change) -> str | None:
    """A mask that hides this change, if it lies only in dates, times, numbers or ids."""
    if change.before is None or change.after is None or change.kind in ("model", "parameter"):
        return None
    before, after = change.before, change.after
    start = common_length(before, after)
    end = common_length(before[start:][::-1], after[start:][::-1])
    # From two words before the difference, so that the mask hides no other number.
    words = list(re.finditer(r"\S+", before[: start + 1]))
    # A UUID needs only one, and a second is often part of the case's own question.
    is_uuid = words and (found := _VOLATILE.search(before, words[-1].start())) and found["uuid"]
    first = words[-2 if is_uuid else -3 :][0].start() if words else 0
    text = before[first : len(before) - end] + re.split(r"\s", before[len(before) - end :])[0]
    mask, at = "", 0
    for found in _VOLATILE.finditer(text):
        mask += _escaped(text[at : found.start()]) + _PATTERNS[str(found.lastgroup)]
        at = found.end()
    if re.fullmatch(r"\W*\d+(?:\W\d+)?", text[:at]):
        return None  # A bare number's mask would hide every number.
    return mask if mask and re.sub(mask, "", before) == re.sub(mask, "", after) else None


def common_length(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _escaped(text: str) -> str:
    return re.escape(text).replace("\\ ", " ").replace("\\-", "-")


def _is_embedding(request: ModelRequest) -> bool:
    return request.api == "embeddings"


def _outline(request: ModelRequest) -> str:
    texts = [message.text for message in view_request(request).messages if message.text]
    return one_line(f"{request.model}: {texts[-1] if texts else request.endpoint}")


def _shared_settings(old: RequestView, new: RequestView) -> float:
    """How likely it is that the same agent, or step of a pipeline, made both."""
    words = [
        {*view.system.split(), *(f"tool {name}" for name in view.tools)} for view in (old, new)
    ]
    return overlap(*words) if any(words) else overlap(*map(_words, (old, new)))


def _words(view: RequestView) -> set[str]:
    return set(_said(view, "user").split())


def similarity(old: RequestView, new: RequestView) -> float:
    is_same_step = len(old.messages) == len(new.messages)
    return 2 * _shared_settings(old, new) + overlap(_words(old), _words(new)) + is_same_step / 2


def _said(view: RequestView, role: str) -> str:
    return "\n".join(each.text for each in view.messages if each.role == role and each.text)


def _settings(old: RequestView, new: RequestView, matcher: Matcher) -> Iterator[Change]:
    if old.model != new.model:
        yield Change("model", "model", old.model, new.model)
    for piece in changed_lines(old.system, new.system, matcher):
        yield Change("prompt", "system", *piece)
    for name in old.tools | new.tools:
        before, after = old.tools.get(name), new.tools.get(name)
        if before and after:
            for piece in changed_lines(before.description, after.description, matcher):
                yield Change("tool_description", name, *piece)
            schemas = matcher.settings(before.parameters), matcher.settings(after.parameters)
            for piece in _leaves(*schemas, ""):
                yield Change("tool_schema", name, *piece)
        elif before:
            yield Change("tool_removed", name, before.description, None)
        elif after:
            yield Change("tool_added", name, None, after.description)
    for name in old.parameters | new.parameters:
        if name != "previous_response_id":
            values = (matcher.settings(view.parameters.get(name)) for view in (old, new))
            for piece in _leaves(next(values), next(values), ""):
                yield Change("parameter", name, *piece)


def _results(old: RequestView, new: RequestView, matcher: Matcher) -> Iterator[Change]:
    recorded = _results_by_call(old)
    for (name, call), results in _results_by_call(new).items():
        for before, after in zip(recorded.get((name, call), ()), results, strict=False):
            if matcher.masked(as_text(before)) == matcher.masked(as_text(after)):
                continue
            values = parsed_if_json(before), parsed_if_json(after)
            if all(isinstance(value, dict | list) for value in values):
                pieces = _leaves(matcher.masked_data(values[0]), matcher.masked_data(values[1]), "")
            else:
                pieces = changed_lines(as_text(before), as_text(after), matcher)
            yield from (Change("tool_result", name, *piece) for piece in pieces)


def _results_by_call(view: RequestView) -> dict[tuple[str, str | None], list[Any]]:
    results: dict[tuple[str, str | None], list[Any]] = {}
    for call, result in view.tool_results():
        if call:
            key: tuple[str, str | None] = call.name, fingerprint([call.args, call.raw_args])
        else:
            key = result.name or "tool", result.call_id
        results.setdefault(key, []).append(result.value)
    return results


def _leaves(old: Any, new: Any, path: str) -> Iterator[Piece]:
    if isinstance(old, dict) and isinstance(new, dict):
        is_reordered = old.get("properties", {}) == new.get("properties", {})
        for key in old | new:
            if key != PROPERTY_ORDER or is_reordered:
                yield from _leaves(old.get(key), new.get(key), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for at, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from _leaves(before, after, f"{path}.{at}")
    elif fingerprint(old) != fingerprint(new):
        yield _shown(old), _shown(new), path[1:] or None


def _shown(value: Any) -> str | None:
    return None if value is None else as_text(value)

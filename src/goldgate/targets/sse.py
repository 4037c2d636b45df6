"""Server-sent events, gathered into one reply."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import product
from typing import Any

from goldgate.core.errors import TargetError
from goldgate.files.sse import EventParser
from goldgate.targets.json_paths import MissingPathError, describe_shape, get_path
from goldgate.targets.replies import KEYS, RUN_KEYS, parse_json, reported_error
from goldgate.targets.streams import StreamFormat, format_of
from goldgate.transcripts.run_fields import error_text

_ENDINGS = ("[DONE]", "done", "end")
_TEXT_EVENTS = ("", "message", "token", "delta", "chunk", "text", "content", "answer")
_LISTS = ("tool_calls", "contexts", "citations", "model_calls", "messages")


class StreamedReply:
    """Pieces of the answer are joined, lists grow, and for other keys the last value holds."""

    def __init__(self, paths: Mapping[str, str], done: str | None) -> None:
        self.finished = False
        self._paths = paths
        self._wanted = {key: path for key, path in paths.items() if key != "error"} or {
            key: key for key in KEYS
        }
        self._done = done
        self._parser = EventParser()
        self._texts: list[str] = []
        self._events: list[Any] = []

    def feed(self, chunk: bytes) -> None:
        for name, data in self._parser.feed(chunk):
            if not self.finished:
                self._add(name, data)

    def whole(self) -> dict[str, Any]:
        """The reply as a mapping, once the stream has ended."""
        for name, data in self._parser.feed(b"\n\n"):
            if not self.finished and not self._is_ending(name, data):
                raise TargetError("the stream was cut in the middle of an event")
            if not self.finished:
                self._add(name, data)
        if self._done and not self.finished:
            raise TargetError(f"the stream was cut: it ended without '{self._done}'")
        objects = [event for event in self._events if isinstance(event, dict)]
        if typed := format_of(objects):
            return self._read_typed(typed, objects)
        reply = self._picked(self._events)
        if self._texts and not self._paths:
            reply.setdefault("answer", _joined_text(self._texts))
        if not reply or ("answer" in self._paths and not reply.keys() & {"answer", "tool_calls"}):
            last = self._events[-1] if self._events else None
            seen = f"; the last JSON event is {describe_shape(last)}" if last else ""
            raise TargetError(
                f"no event of the stream has '{self._wanted.get('answer', 'answer')}'{seen}. "
                "Give the path of the text, as in reply: {answer: choices.0.delta.content}."
            )
        return reply

    def _read_typed(self, typed: StreamFormat, events: list[Any]) -> dict[str, Any]:
        """Paths add to what the format says, but take no answer from its events: reasoning and
        arguments lie at the same paths there as the text."""
        run = typed.read(events, is_done=bool(self._done))
        picked = self._picked(events, not_answers=typed.owns)
        if "messages" in picked:
            return picked
        if "answer" in picked and run.answer not in (None, picked["answer"]):
            run.interim_texts = [*(run.interim_texts or ()), run.answer]
        return {key: getattr(run, key) for key in (*RUN_KEYS, "metadata")} | picked

    def _is_ending(self, name: str, data: str) -> bool:
        if self._done:
            event = parse_json(data) if self._done in data else None
            kind = event.get("type") if isinstance(event, dict) else None
            return self._done in (name, data.strip(), kind)
        return data.strip() == _ENDINGS[0] or name in _ENDINGS

    def _add(self, name: str, data: str) -> None:
        self.finished = self._is_ending(name, data)
        event = parse_json(data)
        error = reported_error(event, self._paths)
        if error or name == "error" or (isinstance(event, dict) and event.get("type") == "error"):
            told = (event.get("errorText") or event) if isinstance(event, dict) else data
            said = error or error_text(told)
            raise TargetError(f"the stream reported an error: {said}")
        if (isinstance(event, dict) and event) or (self._paths and isinstance(event, list | str)):
            self._events.append(event)
        elif name in _TEXT_EVENTS and not self.finished:
            self._texts.append(data)

    def _picked(
        self, events: list[Any], not_answers: Callable[[Any], bool] = lambda _: False
    ) -> dict[str, Any]:
        found: dict[str, list[Any]] = {}
        for event, (key, path) in product(events, self._wanted.items()):
            if key == "answer" and not_answers(event):
                continue
            with suppress(MissingPathError):
                if (value := get_path(event, path)) is not None:
                    found.setdefault(key, []).append(value)
        return {key: _gathered(key, values) for key, values in found.items()}


def _joined_text(pieces: list[str]) -> str:
    """Some servers send every piece as a JSON string, to keep its spaces and line breaks."""
    decoded = [parse_json(piece) for piece in pieces]
    return "".join(decoded if all(isinstance(piece, str) for piece in decoded) else pieces)


def _gathered(key: str, values: list[Any]) -> Any:
    if key == "answer":
        unusable = [value for value in values if type(value) not in (str, int, float)]
        if unusable:
            return unusable[0]
        pieces = [str(value) for value in values]
        # A closing event often repeats the whole answer.
        before = "".join(pieces[:-1])
        return before if len(pieces) > 2 and pieces[-1] == before else before + pieces[-1]
    if key not in _LISTS:
        return values[-1]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return _whole_calls(items) if key == "tool_calls" else items


def _whole_calls(items: list[Any]) -> list[Any]:
    """OpenAI streams a call as a first piece with its name, then pieces of its arguments."""
    calls = []
    begun: dict[str, dict[str, Any]] = {}
    for item in items:
        if isinstance(item, dict) and "index" in item and isinstance(item.get("function"), dict):
            index, piece = str(item.pop("index")), item["function"]
            if index in begun and not piece.get("name"):
                so_far = begun[index].get("arguments") or ""
                begun[index]["arguments"] = f"{so_far}{piece.get('arguments') or ''}"
                continue
            begun[index] = piece
        calls.append(item)
    return calls

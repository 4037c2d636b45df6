"""Where Goldgate's own spans go: to memory, a file, the console or a collector."""

import atexit
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from goldgate.tracing import environment
from goldgate.tracing.context import collecting
from goldgate.tracing.otlp_encoding import as_json
from goldgate.tracing.run_spans import remove_content
from goldgate.tracing.span import Span

if TYPE_CHECKING:
    from goldgate.tracing.otlp_sender import Sender

Destination = Callable[[Sequence[Span]], None]

_log = logging.getLogger("goldgate")


@contextmanager
def collect_spans() -> Iterator[list[Span]]:
    """Gather in a list the spans of the harness runs and evaluations that are started inside."""
    spans: list[Span] = []
    token = collecting.set((*collecting.get(), spans))
    try:
        yield spans
    finally:
        collecting.reset(token)


class Exporter:
    """Set up by the environment as it is now. It never raises."""

    def __init__(self, *, to_collector: bool = True) -> None:
        self._destinations: list[Destination] = []
        self._sender: Sender | None = None
        self._resource = environment.resource()
        if environment.is_disabled():
            return
        if path := environment.env_setting(environment.FILE):
            self._destinations.append(_File(Path(path).absolute()))
        if "console" in environment.exporters():
            self._destinations.append(_print)
        if to_collector and (url := environment.endpoint()):
            from goldgate.tracing import otlp_sender

            self._sender = otlp_sender.Sender(url)
            self._destinations.append(self._sender)

    def __bool__(self) -> bool:
        return bool(self._destinations or collecting.get())

    def export(self, spans: list[Span]) -> None:
        """The spans of one run, which are sampled together."""
        if int(spans[0].trace_id[-13:], 16) >= environment.sample_rate() * 16**13:
            return
        with_content = environment.captures_content()
        for span in spans:
            span.resource = self._resource
            if not with_content:
                remove_content(span)
        for destination in (*self._destinations, *(held.extend for held in collecting.get())):
            destination(spans)

    def close(self) -> None:
        if self._sender:
            self._sender.close()


def shared_exporter(*, to_collector: bool) -> Exporter:
    """For runs outside any suite: one for each state of the environment, closed at exit."""
    names = [name for name in os.environ if name.startswith("OTEL_") or name == environment.FILE]
    return _lasting(
        to_collector, os.getpid(), *(f"{n}={environment.env_setting(n)}" for n in names)
    )


@cache
def _lasting(to_collector: bool, *state: object) -> Exporter:
    exporter = Exporter(to_collector=to_collector)
    atexit.register(exporter.close)
    return exporter


class _File:
    """OTLP JSON, a line for each run, added to what the file holds."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._warned = False

    def __call__(self, spans: Sequence[Span]) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, self._path.open("ab") as file:
                file.write(as_json(spans) + b"\n")
        except OSError as error:
            if not self._warned:
                _log.warning(f"warning: spans were not written to {self._path}: {error.strerror}")
            self._warned = True


def _print(spans: Sequence[Span]) -> None:
    """To standard error, since standard output may hold a report."""
    print(as_json(spans).decode(), file=sys.stderr)

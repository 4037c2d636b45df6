"""One self-contained file: the assets and the data, under a policy that allows nothing else."""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from typing import Any

from goldgate.report.escape import for_terminal
from goldgate.report.html.renderer import blocks_json, report_json
from goldgate.report.prose import minute
from goldgate.report.sections import Block, Report

STYLES = ("theme.css", "blocks.css", "browser.css", "run.css", "sweep.css")
SCRIPTS = (
    *("dom.js", "address.js", "blocks.js", "run.js", "diff.js", "search.js", "browser.js"),
    *("plot.js", "sweep.js", "main.js"),
)

PLAIN_BYTES = 2_000_000
"""Details beyond these are compressed, so a small report stays text that a scanner can read."""
ROOM = 60_000_000
"""Bytes of details in one page. What did not go well may use it all, and the rest half."""
DETAILS_PER_BATCH = 100

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class Page:
    """Details are stored apart from the blocks, and the browser parses a batch only on demand."""

    def __init__(self, subject: str = "") -> None:
        self._subject = subject
        self._batches: list[str] = []
        self._pending: list[str] = []
        self._size = 0

    def store(self, blocks: Iterable[Block | None], *, matters: bool = True) -> int | None:
        """Keep details if there is room."""
        return (
            self._keep(blocks_json(blocks))
            if self._size < (ROOM if matters else ROOM // 2)
            else None
        )

    def store_report(self, report: Report, *below: Block | None) -> int:
        """Keep a whole report, whatever the room."""
        return self._keep(report_json(report, *below))

    def _keep(self, blocks: list[dict[str, Any]]) -> int:
        """The number by which the page refers to these details."""
        number = len(self._batches) * DETAILS_PER_BATCH + len(self._pending)
        self._pending.append(_inert(blocks))
        if len(self._pending) == DETAILS_PER_BATCH:
            self._close_batch()
        return number

    def _close_batch(self) -> None:
        content = f"[{','.join(self._pending)}]"
        if self._size + len(content) > PLAIN_BYTES:
            packed = zlib.compress(content.encode(errors="backslashreplace"))
            content = base64.b64encode(packed).decode()
        self._batches.append(_data(f"batch-{len(self._batches)}", content))
        self._size += len(content)
        self._pending = []

    def render(self, report: Report, *below: Block | None) -> str:
        blocks = report_json(report, *below)
        headline = blocks[0]
        style = joined_assets(STYLES)
        script = f'"use strict";\n{joined_assets(SCRIPTS)}'
        data = {"batch": DETAILS_PER_BATCH, "blocks": blocks}
        self._close_batch()
        return joined_assets(["page.html"]).format(
            policy=content_policy(style, script),
            style=style,
            script=script,
            kind=_plain(report.title),
            subject=_plain(self._subject),
            verdict=_plain(f"{headline['word'].upper()}: {headline['text']}"),
            reasons="".join(f"<li>{_plain(reason)}</li>" for reason in headline["reasons"]),
            data="".join([_data("report", _inert(data)), *self._batches]),
        )


def dated(suite: str | None, created: str) -> str:
    """A page's subject."""
    return " · ".join(filter(None, [suite, f"{minute(created)} UTC"]))


def joined_assets(names: Iterable[str], package: str = "goldgate.report.html") -> str:
    folder = files(package) / "assets"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def content_policy(style: str, script: str) -> str:
    """Allows this one style sheet and this one script, which may not turn text into markup."""
    return (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _inert(value: Any) -> str:
    """JSON in which nothing can end the element that holds it."""
    return _encode(value).replace("<", "\\u003c")


def _data(name: str, content: str) -> str:
    return f'<script type="text/plain" id="{name}">{content}</script>\n'


def _plain(text: str) -> str:
    return escape(for_terminal(text))

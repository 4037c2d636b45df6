"""Judgments on disk, one file each, so that an unchanged answer is paid for once."""

import asyncio
import contextlib
import json
import time
from collections.abc import AsyncIterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from goldgate._util.secrets import map_text
from goldgate.core.fingerprint import fingerprint
from goldgate.files import write_atomically
from goldgate.files.locks import try_lock
from goldgate.files.output_folder import WORKING_FOLDER, make_working_folder
from goldgate.judges.protocol import TIME_LIMIT, Claim, Judge, Judgment, Submission
from goldgate.judges.wrapper import JudgeWrapper, Scrub

CACHE_FOLDER = WORKING_FOLDER / "judgments"
VERSION = 1
POLL_SECONDS = 0.02


class CachedJudge(JudgeWrapper):
    """A judge behind the cache. Trouble with the cache costs a call, and never a judgment."""

    def __init__(self, inner: Judge, folder: Path) -> None:
        super().__init__(inner)
        self._folder = folder.absolute() / CACHE_FOLDER
        self._asking: set[Path] = set()

    async def judge(self, submission: Submission, scrub: Scrub | None = None) -> Judgment:
        """The submission is stored only as a digest, and the judge's words after `scrub`."""
        path = self._path(submission, scrubbed=scrub is not None)
        if found := _read(path):
            return found
        async with self._alone_with(path):
            if found := _read(path):
                return found
            judgment = await self.inner.judge(submission)
            with contextlib.suppress(Exception):  # a full disk, or a `scrub` that raises
                _write(path, judgment, scrub)
            return judgment

    def _path(self, submission: Submission, *, scrubbed: bool) -> Path:
        """A judge may have a `cache_key` that leaves out what cannot affect this judgment."""
        narrow = getattr(self.inner, "cache_key", None)
        asked = narrow(submission) if narrow else [self.name, self.fingerprint, key_of(submission)]
        key = fingerprint([VERSION, scrubbed, asked], 40)
        return self._folder / key[:2] / f"{key}.json"

    @contextlib.asynccontextmanager
    async def _alone_with(self, path: Path) -> AsyncIterator[None]:
        """Wait for any task or process that is asking the same, but not for one that hangs."""
        give_up = time.monotonic() + TIME_LIMIT
        while path in self._asking and time.monotonic() < give_up:
            await asyncio.sleep(POLL_SECONDS)
        with contextlib.ExitStack() as held:
            self._asking.add(path)
            held.callback(self._asking.discard, path)
            lock_path = path.with_suffix(".lock")
            with contextlib.suppress(OSError):  # a folder that cannot be written
                self._make_folder(path.parent)
                while not try_lock(lock_path, held) and time.monotonic() < give_up:
                    await asyncio.sleep(POLL_SECONDS)
            yield

    def _make_folder(self, folder: Path) -> None:
        make_working_folder(self._folder)
        folder.mkdir(exist_ok=True)


def key_of(submission: Submission) -> dict[str, Any]:
    """Without the later fields where they are unset, so that earlier entries stay valid."""
    later = ("conversation", "grade_conversation")
    return {key: value for key, value in asdict(submission).items() if value or key not in later}


def _write(path: Path, judgment: Judgment, scrub: Scrub | None) -> None:
    data: Any = asdict(replace(judgment, model_calls=()))
    del data["model_calls"], data["cached"], data["escalated"]
    data = map_text(data, scrub or str)
    write_atomically(path, json.dumps({"judgment": data, "sum": fingerprint([path.name, data])}))


def _read(path: Path) -> Judgment | None:
    try:
        entry = json.loads(path.read_bytes())
        data = entry["judgment"]
        if entry["sum"] != fingerprint([path.name, data]):
            return None
        return _judgment(data)
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None


def _judgment(data: dict[str, Any]) -> Judgment:
    claims = tuple(Claim(**claim) for claim in data["claims"])
    also = {check: _judgment(each) for check, each in data.get("also", {}).items()}
    certainty = {name: data[name] for name in ("confidence", "sure") if name in data}
    return Judgment(
        data["passed"], data["score"], data["reason"], claims, (), True, also, **certainty
    )

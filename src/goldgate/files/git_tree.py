"""Files as they are at a git commit, copied to a temporary folder as they are asked for."""

import contextlib
import glob
import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import takewhile
from pathlib import Path

from goldgate.core.errors import Fault, InputError


class GitTree:
    """Reads only objects that the repository has, so one commit of a shallow clone is enough."""

    def __init__(self, ref: str, folder: Path) -> None:
        self.ref = ref
        found = _git(folder, "rev-parse", "--show-toplevel")
        if found.returncode:
            problem = f"--base needs a git repository ({os.fsdecode(found.stderr).strip()})"
            raise InputError(Fault(problem, "Run it in a checkout, or drop --base.", folder))
        self._top = Path(os.fsdecode(found.stdout).removesuffix("\n")).resolve()
        self._commit = self._resolve(ref)
        self._listings: dict[Path, dict[str, bytes]] = {}
        cleanup = contextlib.ExitStack()
        weakref.finalize(self, cleanup.close)
        self._root = Path(tempfile.mkdtemp(prefix="goldgate-base-")).resolve()
        cleanup.callback(shutil.rmtree, self._root, ignore_errors=True)
        command, pipe = ["git", "cat-file", "--batch"], subprocess.PIPE
        self._objects = cleanup.enter_context(
            subprocess.Popen(command, cwd=self._top, stdin=pipe, stdout=pipe)
        )
        cleanup.callback(self._objects.kill)  # A target's forked child may hold the pipe open.

    def copy_path(self, path: Path) -> Path:
        """Where the copy of a path in the working tree goes."""
        if not path.resolve().is_relative_to(self._top):
            hint = "Move it into the repository, or drop --base."
            raise InputError(Fault("this is outside the git repository", hint, path))
        return self._root / path.resolve().relative_to(self._top)

    def names(self, folder: Path) -> set[str]:
        """The files that the commit has in this folder of the copy."""
        return set(self._listing(folder.resolve()))

    def removed_files(self, *endings: str) -> list[Path]:
        """Copies, not yet fetched, of the files so named that the working tree no longer has."""
        names = (name for name in self._list(self._root, "-r") if name.endswith(endings))
        return [self._root / name for name in names if not (self._top / name).exists()]

    def fetch(self, copy: Path) -> None:
        """Write this file of the copy, if the commit has it."""
        copy = copy.resolve()
        object_id = self._listing(copy.parent).get(copy.name)
        if object_id is None or copy.exists():
            return
        requests, replies = self._objects.stdin, self._objects.stdout
        assert requests
        assert replies
        requests.write(object_id + b"\n")
        requests.flush()
        header = replies.readline().split()
        if header[1:2] != [b"blob"]:
            hint = "Fetch that commit without --filter."
            raise InputError(Fault("git does not have this file's content", hint, copy))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(replies.read(int(header[2]) + 1)[:-1])

    def fetch_matching(self, folder: Path, pattern: str) -> None:
        """Write at least the files that a path or a glob names from this folder of the copy."""
        folder.mkdir(parents=True, exist_ok=True)
        self.fetch(folder / pattern)
        if glob.has_magic(pattern):
            parts = Path(pattern).parts
            fixed = folder.joinpath(*takewhile(lambda part: not glob.has_magic(part), parts))
            for name in self._list(fixed.resolve(), "-r"):
                if fnmatch(Path(name).name, parts[-1]):
                    self.fetch(fixed / name)

    @contextlib.contextmanager
    def locate_errors(self) -> Iterator[None]:
        """Name a copy as git does: `main:evals/goldgate.yaml`."""
        try:
            yield
        except InputError as error:
            faults = (Fault(f.problem, f.hint, self.shown(f.file), f.place) for f in error.faults)
            raise InputError(*faults) from None

    def shown(self, file: str | Path | None) -> str | Path | None:
        if file and Path(file).is_relative_to(self._root):
            return f"{self.ref}:{Path(file).relative_to(self._root).as_posix()}"
        return file

    def _resolve(self, ref: str) -> str:
        """A CI checkout often has a branch only as `origin/NAME`."""
        for name in (ref, f"origin/{ref}") if ref and not ref.startswith("-") else ():
            found = _git(self._top, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
            if not found.returncode:
                return found.stdout.decode().strip()
        hint = "Check the name, or fetch it."
        if _git(self._top, "rev-parse", "--is-shallow-repository").stdout.strip() == b"true":
            hint = (
                "This clone is shallow. Run `git fetch --depth=1 origin BRANCH`, then pass"
                " --base FETCH_HEAD."
            )
        raise InputError(Fault(f"--base '{ref}' is no commit of this repository", hint))

    def _listing(self, folder: Path) -> dict[str, bytes]:
        if folder not in self._listings:
            self._listings[folder] = self._list(folder)
        return self._listings[folder]

    def _list(self, folder: Path, *flags: str) -> dict[str, bytes]:
        """Object ids by each file's path from the folder."""
        if not folder.is_relative_to(self._root):
            return {}
        prefix = "".join(f"{part}/" for part in folder.relative_to(self._root).parts)
        listed = _git(self._top, "ls-tree", "-z", *flags, self._commit, "--", prefix or ".")
        if listed.returncode:
            problem = f"git cannot list {self.ref} ({os.fsdecode(listed.stderr).strip()})"
            raise InputError(Fault(problem, "Fetch that commit again."))
        entries = (entry.split(b"\t", 1) for entry in listed.stdout.split(b"\0") if entry)
        return {
            os.fsdecode(name).removeprefix(prefix): details.split()[2]
            for details, name in entries
            if details.split()[1] == b"blob"
        }


def _git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    command = ["git", "--literal-pathspecs", *arguments]
    try:
        return subprocess.run(command, cwd=folder, capture_output=True, check=False)
    except FileNotFoundError:
        raise InputError(Fault("--base needs git", "Install git, or drop --base.")) from None

"""A program as a target: one process for each message."""

import asyncio
import codecs
import os
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from goldgate._util.secrets import EnvironmentSecrets, Secrets, credential_in
from goldgate._util.shell import split_command
from goldgate.core.errors import FatalTargetError, TargetError
from goldgate.core.run import Run
from goldgate.targets.protocol import Request, TargetKind, TargetSettings
from goldgate.targets.replies import MAX_REPLY_BYTES, TOO_LARGE, read_text
from goldgate.targets.serialization import encode
from goldgate.targets.settings import ReplyPaths, Text

_SHELL_OPERATORS = {"|", "||", "&&", ">", ">>", "<", "2>&1"}
_TAIL_CHARACTERS = 1000
_LONGEST_LINE = 2**16
_WAIT_FOR_PIPES = 0.2


class CommandSpec(TargetSettings):
    """A program that reads one JSON request on standard input and prints its reply."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: list[Text] = Field(repr=False)
    env: dict[str, Text] = Field(default_factory=dict, repr=False)
    reply: ReplyPaths = Field(default_factory=dict)

    @field_validator("command", mode="before", json_schema_input_type=str | list[Text])
    @classmethod
    def _split(cls, command: Any) -> Any:
        if not isinstance(command, str):
            return command
        words = split_command(command)
        if _SHELL_OPERATORS.intersection(words):
            raise ValueError("no shell runs the command; for one, write [sh, -c, '...']")
        return words

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.command or not self.command[0].strip():
            raise ValueError("the command is empty; write it as [node, agent.js]")
        return self


class CommandTarget:
    trace_carrier = "environment"

    def __init__(self, spec: CommandSpec, folder: Path) -> None:
        self._spec = spec
        self._folder = folder
        self.environment = spec.env
        given = ((name, credential_in(name, value)) for name, value in spec.env.items())
        self._secrets = EnvironmentSecrets((name, secret) for name, secret in given if secret)

    def check_options(self, options: Mapping[str, Any]) -> None:
        """The program is sent every option."""

    async def __call__(self, request: Request) -> Run:
        message = encode(request.as_data()) + b"\n"
        process, output = await self._start(request)
        try:
            stdin = process.get_pipe_transport(0)
            if isinstance(stdin, asyncio.WriteTransport):
                stdin.write(message)
                stdin.close()
            await output.ended.wait()
            await output.drain()
        except asyncio.CancelledError as cancelled:
            if output.tail:
                cancelled.add_note(output.describe_tail())
            raise
        finally:
            await _stop(process, output)
        try:
            return read_text(output.text(process.get_returncode()), self._spec.reply, request)
        except TargetError as error:
            if not output.tail:
                raise
            raise TargetError(f"{str(error).rstrip('.')}; {output.describe_tail()}") from None

    async def aclose(self) -> None:
        """Each process ends with its run."""

    async def _start(self, request: Request) -> tuple[asyncio.SubprocessTransport, "_Output"]:
        command = self._spec.command
        trace, replay = request.trace or {}, request.replay or {}
        try:
            return await asyncio.get_running_loop().subprocess_exec(
                partial(_Output, self._secrets.current()),
                *command,
                cwd=self._folder,
                env={**os.environ, **trace, **self._spec.env, **replay},
                start_new_session=True,
            )
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            raise FatalTargetError(
                f"the command '{command[0]}' cannot be started: {error.strerror}. Name an "
                f"executable on PATH, or one in {self._folder} as ./NAME."
            ) from None


class _Output(asyncio.SubprocessProtocol):
    """Keeps standard output, and passes standard error on with its credentials masked."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._unfinished_line = ""
        self.ended = asyncio.Event()
        self.tail = ""
        self._closed = asyncio.Event()
        self._stdout = bytearray()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            text = self._decoder.decode(data)
            self.tail = (self.tail + text)[-_TAIL_CHARACTERS:]
            # Line by line, since a secret may arrive in two pieces.
            text = self._unfinished_line + text
            end = len(text) if len(text) > _LONGEST_LINE else text.rfind("\n") + 1
            self._unfinished_line = text[end:]
            self._pass_on(text[:end])
        elif len(self._stdout) <= MAX_REPLY_BYTES:
            self._stdout += data
        else:
            self.ended.set()

    def _pass_on(self, text: str) -> None:
        with suppress(OSError, ValueError):  # our own standard error may be closed
            sys.stderr.write(self._secrets.mask(text))

    def flush(self) -> None:
        self._pass_on(self._unfinished_line)
        self._unfinished_line = ""

    def process_exited(self) -> None:
        self.ended.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._closed.set()

    async def drain(self) -> None:
        """Read on while output still arrives; a child left behind may hold the pipes for ever."""
        size = -1
        while size < len(self._stdout) and not self._closed.is_set():
            size = len(self._stdout)
            with suppress(TimeoutError):
                async with asyncio.timeout(_WAIT_FOR_PIPES):
                    await self._closed.wait()

    def text(self, status: int | None) -> str:
        if len(self._stdout) > MAX_REPLY_BYTES:
            raise TargetError(TOO_LARGE)
        if status is not None and status < 0:
            raise TargetError(f"the command was killed by signal {-status}")
        if status != 0:
            raise TargetError(f"the command exited with status {status}")
        try:
            return self._stdout.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise TargetError("the command's output is not UTF-8. Make it print UTF-8.") from None

    def describe_tail(self) -> str:
        tail = self.tail
        if len(tail) == _TAIL_CHARACTERS:
            # The first word may be half of a secret, which masking would miss.
            tail = " ".join(["...", *tail.split(maxsplit=1)[1:]])
        return f"its standard error ends: {tail.strip()}"


async def _stop(process: asyncio.SubprocessTransport, output: _Output) -> None:
    """End the process and all that it started."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.get_pid(), signal.SIGKILL)
    try:
        await output.drain()
    finally:
        output.flush()
        process.close()


KIND = TargetKind(CommandSpec, CommandTarget)

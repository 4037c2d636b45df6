"""What every command shares: one JSON document on request, and errors as exit codes."""

import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, TextIO, cast

import typer

from goldgate._util.user_code_guard import EXIT_BROKEN as EXIT_BROKEN
from goldgate.core.errors import GoldgateError, InputError, describe_exception

if TYPE_CHECKING:
    from goldgate.report.sections import Report

VerboseFlag = Annotated[bool, typer.Option("--verbose", "-v", help="Leave nothing out.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
EncodingFlag = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of files that are not Unicode, such as cp1254.")
]
SheetOption = Annotated[str | None, typer.Option("--sheet", help="The sheet of a workbook.")]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="HEADER=FIELD", help="Read one of your columns as a field."),
]

EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130

_encode = json.JSONEncoder(allow_nan=False, default=str).encode


class Output:
    """The real standard output, which only the command's own result may reach."""

    def __init__(self, stream: TextIO, as_json: bool) -> None:
        self.stream = stream
        self.as_json = as_json
        self.file_warnings: dict[str, str] = {}
        """Of encodings that were guessed, by file."""
        self.refuse_unused_flags: Callable[[], None] = lambda: None

    def take_warnings(self) -> list[str]:
        """For a result that shows them itself. Any that are left are printed after it."""
        warnings = list(self.file_warnings.values())
        self.file_warnings.clear()
        return warnings

    def emit(self, document: Callable[[], Any], text: Callable[[TextIO], object]) -> None:
        """Print the result in the form that was asked for; the other is never built."""
        self.refuse_unused_flags()
        with contextlib.suppress(BrokenPipeError):  # `| head` must not change the exit code
            if self.as_json:
                value = document()
                if self.file_warnings and isinstance(value, dict):
                    warnings = [*self.take_warnings(), *value.get("warnings", ())]
                    value = {**value, "warnings": warnings}
                self.stream.writelines(_json_pieces(value))
                self.stream.write("\n")
            else:
                text(self.stream)
            self.stream.flush()

    def report(
        self, document: Callable[[], Any], report: Callable[[], "Report"], verbose: bool
    ) -> None:
        """Print a result that has a report: in brief, unless `verbose`."""

        def text(stream: TextIO) -> None:
            from goldgate.report.brief import in_brief
            from goldgate.report.terminal import Terminal

            Terminal(stream, whole=verbose).report(report() if verbose else in_brief(report()))

        self.emit(document, text)

    def say(self, document: Any, message: str) -> None:
        """Print a short result."""
        self.emit(lambda: document, lambda stream: print(_printable(message), file=stream))

    def error(self, message: str, **more: Any) -> None:
        from goldgate._util.secrets import EnvironmentSecrets, map_text

        message, more = map_text([message, more], EnvironmentSecrets().mask)
        print(f"goldgate: {_printable(message)}", file=sys.stderr)
        self.refuse_unused_flags = lambda: None
        self.emit(lambda: {"error": message, **more}, lambda stream: None)


def _json_pieces(value: Any, indent: str = "") -> Iterator[str]:
    """JSON with a line for each key and each item, so that a long list is never held as text."""
    if isinstance(value, dict) and value and not indent:
        for index, (key, item) in enumerate(value.items()):
            yield f"{',' if index else '{'}\n  {_encode(key)}: "
            yield from _json_pieces(item, "  ")
        yield "\n}"
    elif isinstance(value, list | Iterator):
        yield "["
        for index, item in enumerate(value):
            yield f"{',' if index else ''}\n{indent}  {_encode(item)}"
        yield "]"
    else:
        yield _encode(value)


def _printable(message: str) -> str:
    from goldgate.report.escape import for_terminal

    return "\n".join(for_terminal(line) for line in message.split("\n"))


@contextlib.contextmanager
def command(
    as_json: bool,
    encoding: str | None = None,
    sheet: str | None = None,
    columns: list[str] | None = None,
    *,
    reads_runs: bool = False,
) -> Iterator[Output]:
    """Wrap a command's body. Raise `typer.Exit(code)` inside it for any code but 0."""
    from goldgate.files.encoding import default_encoding
    from goldgate.files.table_options import TableOptions, parse_columns, using_table_options

    with _reserved_stdout() as stream:
        output = Output(stream, as_json)
        try:
            options = TableOptions(sheet, parse_columns(columns or ()), reads_runs)
            output.refuse_unused_flags = options.refuse_unused
            with default_encoding(encoding) as output.file_warnings, using_table_options(options):
                yield output
        except typer.Exit:
            raise
        except InputError as error:
            output.error(str(error), faults=[str(fault) for fault in error.faults])
            raise typer.Exit(EXIT_BAD_INPUT) from None
        except KeyboardInterrupt as interrupt:
            output.error(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", ())]))
            raise typer.Exit(EXIT_INTERRUPTED) from None
        except Exception as error:
            if os.environ.get("GOLDGATE_DEBUG"):
                raise
            message = describe_exception(error)
            if not isinstance(error, GoldgateError | OSError):
                message = f"crashed with {message}. Set GOLDGATE_DEBUG=1 to see where."
            output.error(message, verdict="broken", reasons=[message])
            raise typer.Exit(EXIT_BROKEN) from None
        finally:
            for warning in output.take_warnings():
                print(f"Warning: {_printable(warning)}", file=sys.stderr)


@contextlib.contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("Finished runs are kept: add --resume to go on.")
        raise


@contextlib.contextmanager
def _reserved_stdout() -> Iterator[TextIO]:
    """Send whatever the user's code prints to standard error.

    The descriptor is redirected too, for C extensions and child processes, and for good, because
    a hung target may still print after the result has been written.
    """
    from goldgate._util.secrets import MaskedStream

    stream = sys.stdout
    if sys.stdout is not sys.__stdout__:
        with contextlib.redirect_stdout(sys.stderr):
            yield stream
        return
    stream.flush()
    reserved = os.fdopen(os.dup(1), "w", encoding=stream.encoding, errors="backslashreplace")
    os.dup2(2, 1)
    sys.stdout = sys.stderr = cast(TextIO, MaskedStream(sys.stderr))
    try:
        yield reserved
    finally:
        with contextlib.suppress(BrokenPipeError):
            reserved.close()

"""The commands, gathered. Each imports what it needs when it runs, so that start-up is quick."""

import gc
import signal
import sys
import threading
from typing import Annotated, NoReturn

import typer

from goldgate._util.user_code_guard import exit_now, guard_exit
from goldgate.cli import cases
from goldgate.cli.accept import accept
from goldgate.cli.baseline import baseline
from goldgate.cli.blame import blame
from goldgate.cli.calibrate import calibrate
from goldgate.cli.clean import clean
from goldgate.cli.compare import compare
from goldgate.cli.help import Commands
from goldgate.cli.history import history
from goldgate.cli.init import init
from goldgate.cli.label import label
from goldgate.cli.mcp import mcp
from goldgate.cli.mutate import mutate
from goldgate.cli.output import EXIT_BAD_INPUT, EXIT_INTERRUPTED, Output
from goldgate.cli.redteam import redteam
from goldgate.cli.review import review
from goldgate.cli.run import run
from goldgate.cli.score import score
from goldgate.cli.show import show
from goldgate.cli.sweep import sweep
from goldgate.cli.view import view

EXIT_GRACE_SECONDS = 3

app = typer.Typer(
    cls=Commands, rich_markup_mode=None, add_completion=False, pretty_exceptions_enable=False
)
for function in (
    init,
    run,
    baseline,
    blame,
    accept,
    score,
    show,
    view,
    review,
    compare,
    history,
    clean,
    sweep,
    calibrate,
    label,
    mutate,
    redteam,
    mcp,
):
    app.command()(function)
app.add_typer(cases.app, name="cases")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        print(f"goldgate {metadata.version('goldgate')}")
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Did a change make your agent worse, where, and can that answer be trusted?

    Exit codes: 0 pass, 1 fail, 2 bad input, 3 broken, 4 inconclusive.
    """


def run_command_line() -> NoReturn:
    signal.signal(signal.SIGTERM, _interrupt)
    guard_exit()
    _keep_only(sys.argv[1:2])
    try:
        code = app(args=sys.argv[1:] or ["--help"], prog_name="goldgate", standalone_mode=False)
    except typer.Abort:
        code = EXIT_INTERRUPTED
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)()
        where = getattr(getattr(error, "ctx", None), "command_path", "goldgate")
        Output(sys.stdout, "--json" in sys.argv).error(f"{message} See `{where} --help`.")
        code = EXIT_BAD_INPUT
    _exit(code or 0)


def _keep_only(names: list[str]) -> None:
    """Typer would build the parser of every command, to run one."""
    if named := [c for c in app.registered_commands if c.callback and c.callback.__name__ in names]:
        app.registered_commands, app.registered_groups = named, []


def _interrupt(number: int, frame: object) -> None:
    """CI cancels a job with SIGTERM; treat it as Ctrl-C, so that child processes are ended."""
    handler = signal.getsignal(signal.SIGINT)
    if callable(handler):
        handler(signal.SIGINT, None)
    else:
        raise KeyboardInterrupt


def _exit(code: int) -> NoReturn:
    """Exit in the ordinary way, but not later than a hung thread of the target's would allow."""
    # Python would answer Ctrl-C with a traceback while it waits for threads and exit handlers.
    signal.signal(signal.SIGINT, lambda *_: None)
    deadline = threading.Timer(EXIT_GRACE_SECONDS, exit_now, [code])
    deadline.daemon = True
    deadline.start()
    gc.freeze()
    sys.exit(code)

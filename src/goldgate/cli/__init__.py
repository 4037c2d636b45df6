"""The `goldgate` command."""

import gc


def main() -> None:
    # Modules and results pile up, and few are garbage; the default would sweep them repeatedly.
    # The first figure is above the number of objects that start-up makes.
    gc.set_threshold(150_000, 20, 100)
    from goldgate.cli.app import run_command_line

    run_command_line()

import json
import select
import socket
import sys

import pytest
from pydantic import ValidationError

from goldgate.core.errors import FatalTargetError
from goldgate.targets.command import CommandSpec

pytestmark = pytest.mark.slow


def program(code, **more):
    return CommandSpec(command=[sys.executable, "-S", "-c", f"import os, sys\n{code}"], **more)


def test_the_request_folder_and_environment(play, tmp_path):
    code = "import json; print(json.dumps({'out': input(), 'at': [os.getcwd(), os.getenv('N')]}))"
    spec = program(code, env={"N": 1}, reply={"answer": "out", "state": "at"})
    run = play(spec, options={"k": 1}, expected_facts=["x"])
    sent = {"query": "hi", "inputs": {}, "history": [], "options": {"k": 1}, "run_id": "r1"}
    assert (json.loads(run.answer), run.state) == (sent, [str(tmp_path), "1"])


def test_a_string_is_never_given_to_a_shell(play):
    assert play(CommandSpec(command="echo '$HOME;' *"), query="x" * 10**6).answer == "$HOME; *"
    with pytest.raises(ValidationError, match="no shell"):
        CommandSpec(command="agent | tee log")


def test_a_missing_command_is_fatal(play):
    with pytest.raises(FatalTargetError, match="cannot be started"):
        play(CommandSpec(command="./absent"))


def test_standard_error_is_passed_on_and_quoted(play, capsys):
    run = play(program("print('42'); sys.exit('no index')"))
    assert run.error == "the command exited with status 1; its standard error ends: no index"
    assert "no index" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("", "empty"),
        ("while True: print('x' * 65536)", "16 MB"),
        ("""print('loading\\n{"answer": "a"}')""", "standard error"),
        ("""print('{"answer": "a')""", "not valid JSON"),
    ],
)
def test_unusable_output(play, code, said):
    assert said in play(program(code)).error


@pytest.mark.parametrize("parent_hangs", [True, False])
def test_children_end_with_the_run(play, parent_hangs):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = (
            f"import socket, time; held = socket.create_connection({server.getsockname()})\n"
            f"if os.fork() == 0 or {parent_hangs}: time.sleep(60)\n"
            "print('ok')"
        )
        run = play(program(code), timeout=2 if parent_hangs else 10)
        assert "timed out" in run.error if parent_hangs else run.answer == "ok"
        assert select.select([server], [], [], 5)[0]
        with server.accept()[0] as held:
            held.settimeout(5)
            assert held.recv(1) == b""

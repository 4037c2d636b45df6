import shlex

from hypothesis import given
from hypothesis import strategies as st

from goldgate._util.shell import split_command
from goldgate.targets.command import CommandSpec


def test_a_windows_path_keeps_its_backslashes(monkeypatch):
    command = r'.venv\Scripts\python.exe "C:\My Agents\app.py" \\host\share'
    CommandSpec(command="node")  # Whatever this imports must see the real platform.
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        words = CommandSpec(command=command).command
    assert words == [r".venv\Scripts\python.exe", r"C:\My Agents\app.py", r"\\host\share"]


@given(st.lists(st.text("a #\\'\"")))
def test_elsewhere_words_are_split_as_a_shell_does(words):
    assert split_command(shlex.join(words) + r" a\ b #c") == [*words, "a b", "#c"]

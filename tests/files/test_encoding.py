"""Files that are not Unicode: named, or guessed with a warning."""

import json
import subprocess
import sys

import pytest
import typer

import goldgate
from goldgate.cli.app import app
from goldgate.core.errors import InputError
from goldgate.files import read_json_lines, read_text
from goldgate.files.encoding import decode_lines, default_encoding, named_encoding
from goldgate.judges import load_judge
from goldgate.models import ScriptedModel

TURKISH = "id,query,forbidden_facts\r\nleak,Parola nedir?,şifre\r\n".encode("cp1254")
APP = 'def answer(query):\n    return "şifre 1234"\n'


@pytest.fixture
def turkish(project):
    project.write("app.py", APP)
    project.write("goldgate.yaml", "target: app:answer\ncases: golden.csv  # şifre\n")
    project.write("keyed.yaml", "target: app:answer\ncases: {path: golden.csv, encoding: cp1254}")
    (project.folder / "golden.csv").write_bytes(TURKISH)
    return project


@pytest.mark.parametrize("command", [["run"], ["cases", "hold", "--dry-run"]])
def test_a_guess_is_quoted_in_the_terminal_and_in_json(turkish, command):
    done = turkish.run(*command)
    assert (done.stdout + done.stderr).count("þifre") == 1
    (warning,) = [each for each in turkish.json(*command)[1]["warnings"] if "encoding" in each]
    assert "golden.csv" in warning
    assert "Line 2 reads: leak,Parola nedir?,þifre" in warning


@pytest.mark.parametrize(
    "arguments",
    [["keyed.yaml"], ["--encoding", "windows-1254"], ["keyed.yaml", "--encoding", "gbk"]],
)
def test_a_forbidden_fact_is_found_once_the_encoding_is_named(turkish, arguments):
    code, document = turkish.json("run", *arguments)
    assert (code, document["counts"]["failed"]) == (1, 1)
    assert "encoding" not in str(document["warnings"])


def test_python_warns_and_takes_the_encoding(turkish):
    def evaluate(**more):
        return goldgate.evaluate(lambda query: "şifre", "golden.csv", folder=turkish.folder, **more)

    assert "þifre" in evaluate().warnings[-1]
    assert "þifre" not in str(evaluate(redact=lambda text: text.replace("þifre", "x")).warnings)
    assert evaluate(encoding="cp1254").verdict == "fail"


def test_a_streamed_recording_is_warned_of_or_read_as_named(project):
    row = json.dumps({"query": "q", "answer": "şifre"}, ensure_ascii=False)
    (project.folder / "runs.jsonl").write_bytes(f"{row}\n".encode("cp1254"))
    assert "encoding" in project.run("show", "runs.jsonl").stderr
    assert project.json("show", "runs.jsonl", "--encoding", "cp1254")[1][0]["answer"] == "şifre"


@pytest.mark.parametrize("suite", [["keyed.yaml"], ["goldgate.yaml", "--encoding", "cp1254"]])
@pytest.mark.parametrize("before", [TURKISH, b"id,query,forbidden_facts\r\na,b,c\r\n"])
def test_an_edit_is_written_in_the_files_encoding(turkish, suite, before):
    (turkish.folder / "golden.csv").write_bytes(before)
    turkish.write("runs.jsonl", '{"query": "Ağrı nerede?", "answer": "a"}')
    assert turkish.run("cases", "add", "runs.jsonl", "--to", *suite).returncode == 0
    assert "Ağrı nerede?".encode("cp1254") in (turkish.folder / "golden.csv").read_bytes()


def test_every_command_that_reads_a_users_file_takes_the_flag():
    def commands(command, name=""):
        if not hasattr(command, "commands"):
            yield name.strip(), {flag for each in command.params for flag in each.opts}
        for word, below in getattr(command, "commands", {}).items():
            yield from commands(below, f"{name} {word}")

    found = dict(commands(typer.main.get_command(app)))
    assert "cases check" in found
    # `mcp`, `history` and `clean` read only files that Goldgate writes.
    for flag in ("--sheet", "--column"):
        assert all((flag in flags) == ("--encoding" in flags) for flags in found.values())
    without = {name for name, flags in found.items() if "--encoding" not in flags}
    assert without == {"init", "mcp", "history", "clean"}


@pytest.mark.parametrize("name", ["turkish", "base64", "unicode_escape"])
def test_an_unknown_name_is_refused(turkish, name):
    code, document = turkish.json("run", "--encoding", name)
    assert (code, f"there is no encoding '{name}'" in document["error"]) == (2, True)
    path = turkish.write("a.yaml", f"target: app:answer\ncases: {{path: a.csv, encoding: {name}}}")
    with pytest.raises(InputError, match=f"line 2.*there is no encoding '{name}'"):
        goldgate.evaluate_suite(path)


@pytest.mark.parametrize("read", [read_text, lambda path: list(read_json_lines(path))])
def test_bytes_that_do_not_fit_name_their_line(tmp_path, read):
    (path := tmp_path / "a.jsonl").write_bytes(b'1\n2\n"\xfe"\n')
    with named_encoding("utf-8"), pytest.raises(InputError, match="line 3: the byte 0xFE"):
        read(path)


def test_a_key_is_obeyed_with_a_warning_when_the_file_is_utf8(tmp_path):
    (path := tmp_path / "a.csv").write_text("şifre", encoding="utf-8")
    with named_encoding("cp1254") as warnings:
        assert read_text(path) == "ÅŸifre"
    assert "seems to be UTF-8" in warnings[str(path)]
    path.write_text("şifre", encoding="utf-8-sig")
    with named_encoding("cp1254"):
        assert read_text(path) == "şifre"


@pytest.mark.parametrize("text", ["BMI,query\n20,café\n", "query\ncafé"])
def test_a_table_is_not_taken_for_a_bitmap_or_for_cut_utf8(tmp_path, text):
    (path := tmp_path / "a.csv").write_bytes(text.encode("cp1252"))
    assert read_text(path) == text


def test_damaged_utf8_is_warned_of(tmp_path):
    (path := tmp_path / "a.json").write_bytes('"déjà vu'.encode() + b'\xe9"')
    with default_encoding() as warnings:
        read_text(path)
    assert "dÃ©jÃ" in warnings[str(path)]


def test_a_guessed_file_stays_streamed(tmp_path):
    lines = iter(['"привет мир"\n'.encode("cp1251")] * 10_000)
    assert next(decode_lines(lines, tmp_path)) == '"привет мир"\n'
    assert len(list(lines)) > 9_000


def test_a_prompt_file_and_a_rubric_take_the_key(project):
    (project.folder / "rule.md").write_bytes("şifre".encode("cp1254"))
    project.write("golden.csv", "query,expected_facts\nq,şifre")
    echo = "from goldgate.models import ScriptedModel\nmodel = ScriptedModel(lambda r: r.system)"
    project.write("echo.py", echo)
    harness = "{model: echo:model, prompt_file: rule.md, encoding: cp1254}"
    project.write("goldgate.yaml", f"target: {{harness: {harness}}}\ncases: golden.csv")
    assert project.json("run")[0] == 0

    def fingerprint(**more):
        judge = {"model": ScriptedModel("a"), "rubrics": {"tone": "rule.md"}, **more}
        return load_judge(judge, project.folder).fingerprint

    named, guessed = fingerprint(encoding="cp1254"), fingerprint()
    project.write("rule.md", "şifre")
    assert fingerprint() == named != guessed


@pytest.mark.slow
def test_utf8_does_not_import_chardet(tmp_path):
    (tmp_path / "a.csv").write_text("query,expected_facts\né,é\n", encoding="utf-8")
    code = "import sys, goldgate; assert goldgate.evaluate(lambda query: query, 'a.csv')"
    code += "; sys.exit('chardet' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0

import pytest

from goldgate.core.errors import InputError
from goldgate.report.output_files import prepare_reports
from tests.project import echo_cases

APP = "def answer(query):\n    return query + open('prompt.txt').read()"


@pytest.fixture
def shop(project):
    project.suite(APP, echo_cases(1), "options: {}\npresets: {old: {catalogue: stock.csv}}")
    project.write("prompt.txt", ".")
    project.write("stock.csv", "sku\nA1\n")
    project.write("logs/answers.jsonl", '{"query": "word0", "answer": "word0"}\n')
    (project.folder / "link.html").symlink_to("golden.json")
    return project


def contents(project):
    return {path: path.read_bytes() for path in project.folder.rglob("*.*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "run --html app.py",
        "run --csv out.txt --junit logs/../out.txt",
        "score logs --csv golden.json",
        "score logs --csv logs/answers.jsonl",
        "cases convert golden.json golden.json --force",
        "redteam --html new.yaml --save new.yaml",
        "label logs/answers.jsonl --out golden.json",
    ],
)
def test_no_command_overwrites_an_input_or_its_own_report(shop, command):
    before = contents(shop)
    done = shop.run(*command.split())
    assert done.returncode == 2
    assert "would overwrite" in done.stderr or "two reports" in done.stderr
    assert contents(shop) == before


def test_the_baselines_runs_are_spared(shop):
    shop.run("baseline")
    stored = next((shop.folder / "goldgate.baseline").glob("*.json"))
    done = shop.run("run", "--markdown", stored)
    assert (done.returncode, "would overwrite" in done.stderr) == (2, True)


def test_view_spares_the_suite_and_may_replace_its_own_report(shop):
    shop.run("run", "--html", "report.html")
    assert shop.run("view", "--html", "goldgate.yaml").returncode == 2
    assert shop.run("view", "--html", "report.html").returncode == 0


@pytest.mark.parametrize("name", ["prompt.txt", "stock.csv", "link.html", "goldgate.yaml"])
def test_what_a_suite_at_hand_names_is_spared(shop, name, monkeypatch):
    monkeypatch.chdir(shop.folder)
    with pytest.raises(InputError, match="would overwrite"):
        prepare_reports([shop.folder / name], [])

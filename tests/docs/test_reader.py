"""The checks on the manual can fail."""

import pytest

from tests.docs import shell
from tests.docs.reader import Reader
from tests.docs.test_manual import broken_links

pytestmark = pytest.mark.slow


def follow(tmp_path, *blocks):
    page = tmp_path / "page.md"
    page.write_text("".join(f"```{language}\n{text}\n```\n\n" for language, text in blocks))
    (tmp_path / "work").mkdir()
    Reader(tmp_path / "work").follow(page)


@pytest.mark.parametrize(
    ("language", "text", "complaint"),
    [
        ("python", "import goldgate\ngoldgate.evaluate(answer, [])", "'answer' is not defined"),
        ("python", "import deepeval\ndef broken(:", "SyntaxError"),
        ("python", "import deepeval\nfrom goldgate.tools import gadget", "gadget is not in"),
        ("python", "from goldgate.api import Settings", "Settings is not in"),
        ("yaml", "gates: {max_errors: 1}", "gates"),
        ("yaml", "checks: [faithfullness]", "faithfullness"),
        ("yaml", "- {query: Hello, expected_fact: [Hello]}", "expected_fact"),
        ("csv", "query,expected_fact\nHello,Hello", "expected_fact"),
        ("csv", "query,answer,human_label\nHello,Hello,perhaps", "perhaps"),
        ("json", "{'a': 1}", "JSONDecodeError"),
        ("sh", "goldgate rerun", "no command 'rerun'"),
        ("sh", "A=1 goldgate run && goldgate cases check --quick", "--quick"),
        ("console", "$ goldgate run --repeats many", "many"),
        ("text", "$ goldgate compare one.json", "Missing argument"),
        ("", "goldgate run", "name the block's language"),
    ],
)
def test_a_wrong_block_is_named(tmp_path, language, text, complaint):
    with pytest.raises(AssertionError, match=rf"(?s)^page\.md:1: .*{complaint}"):
        follow(tmp_path, (language, text))


def test_named_files_are_written_into_the_project_that_init_made(tmp_path):
    follow(
        tmp_path,
        ("sh", "pip install nothing-at-all\ngoldgate init evals && cd evals"),
        ("python", "# app.py\ndef answer(query):\n    return 'No.'"),
        ("csv", "id,query,expected_facts\nleave,How much leave?,25 days"),
        ("sh", "goldgate run"),
        ("text", ' FAIL  0 of 1 ...\n  leave failed ... expected "25 days"; the answer was "No."'),
    )
    assert len(list(tmp_path.glob("work/evals/.goldgate/results/*.jsonl"))) == 1


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (shell.Line("cat absent"), "exited 1"),
        (shell.Line("echo FAIL", ["FAIL"]), "exited 0"),
        (shell.Line("echo fine   # exits 3"), "exited 0"),
        (shell.Line("echo one two", ["two", "one"]), "did not print 'one'"),
    ],
)
def test_a_line_is_held_to_what_the_page_shows(tmp_path, line, complaint):
    with pytest.raises(AssertionError, match=complaint):
        shell.run(line, tmp_path)


def test_a_wrong_flag_in_prose_is_named():
    with pytest.raises(AssertionError, match="no flag --quick"):
        shell.check_mention(["cases", "hold", "--retire", "--quick"])


def test_broken_links_are_found(tmp_path):
    (tmp_path / "other.md").write_text("# `--json`, again\n\n# `--json`, again\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Top\n\n[a](#top) [b](other.md#--json-again-1) [c](https://example.com/absent)\n"
        '[d](#bottom) ![e](absent.png) [f](other.md#top) <img src="gone.png">\n'
    )
    assert broken_links(page) == ["#bottom", "absent.png", "other.md#top", "gone.png"]

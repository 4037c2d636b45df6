"""Every kind of block, through every renderer."""

import io
import json
import re
import subprocess
import sys
import typing
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from goldgate.report import sections as s
from goldgate.report.html.page import Page
from goldgate.report.markdown import render_markdown
from goldgate.report.notebook import render_notebook
from goldgate.report.terminal import print_report

MARKUP = st.text(st.sampled_from("ab <>&|*_`[]()!#@~\\\n\r\x00\x1b-=:/\"'1."), min_size=1).filter(
    str.strip
)


class Screen(io.StringIO):
    def isatty(self):
        return True


def printed(report, stream=None):
    stream = stream or io.StringIO()
    print_report(report, stream)
    return stream.getvalue()


def page_data(report):
    return re.search(r'id="report">(.*)</script>', Page().render(report))[1]


TEXT_RENDERERS = {
    "log": printed,
    "screen": lambda report: printed(report, Screen()),
    "markdown": render_markdown,
    "notebook": render_notebook,
}
RENDERERS = {**TEXT_RENDERERS, "page": page_data}


def every_block(word):
    """`word` gives each text, so that a test can number them or make them markup."""
    case = word()  # The page draws a case's runs in its browser, and not in the list.
    group = s.DiffEntry(word(), "change", True, [case], [s.RunPair(case, case, [case], [case])])
    return [
        s.DiffList([group], ("A", "B")),
        s.Paragraph(word(), "bad", strong=True, title=word(), code=word()),
        s.Bullets([word()]),
        s.Quote(word().replace("\n", " ").replace("\r", " "), word()),
        s.Facts([(word(), word())]),
        s.Finding(word(), "warn", [word()], word()),
        s.Steps([(word(), word(), "info")], word()),
        s.Table([s.Column(word()), *s.figures(word())], [s.Row([word(), s.Cell(word(), "bad")])]),
        s.CaseList([s.CaseEntry(word(), "group", "fail", word(), reasons=[word()])]),
        s.Section(word(), [s.Paragraph(word())], summary=word()),
    ]


def full_report(word):
    headline = s.Headline("fail", word(), [word()], [word()])
    return s.Report("Results", headline, [s.Section(word(), every_block(word))], [word()])


def report_of(*blocks, **options):
    return s.Report("Results", None, [s.Section("Title", blocks, **options)])


def test_these_tests_cover_every_kind_of_block():
    assert {*map(type, every_block(str)), s.Widget} == set(typing.get_args(s.Block))


@pytest.mark.parametrize("renderer", RENDERERS)
def test_a_section_appears_whole_in_every_format(renderer):
    words = []

    def word():
        words.append(f"w{len(words)}x")
        return words[-1]

    output = RENDERERS[renderer](full_report(word))
    assert [each for each in words if each not in output] == []


@pytest.mark.parametrize("renderer", RENDERERS)
def test_a_section_or_column_can_keep_to_one_medium(renderer):
    columns = [s.Column("both"), s.Column("paged", only="page"), s.Column("texted", only="text")]
    sections = [
        s.Section("Table", [s.Table(columns, [s.Row(["a", "b", "c"])])]),
        s.Section("ForPage", [s.Paragraph("x")], only="page"),
        s.Section("ForText", [s.Paragraph("x")], only="text"),
        s.Section("Empty", [None, s.Table(columns, []), s.Facts([("unknown", None)])]),
    ]
    output = RENDERERS[renderer](s.Report("Results", None, sections))
    found = set(re.findall("both|paged|texted|ForPage|ForText|Empty", output))
    own = {"paged", "ForPage"} if renderer == "page" else {"texted", "ForText"}
    assert found == {"both", *own}


@pytest.mark.parametrize("renderer", TEXT_RENDERERS)
def test_a_cut_table_keeps_the_worst_rows_and_counts_the_rest(renderer):
    rows = [s.Row([f"row{n}"], rank=-(n == 4)) for n in range(5)]
    output = RENDERERS[renderer](report_of(s.Table([s.Column("A")], rows, limit=2, noun="group")))
    assert re.findall(r"row\d", output) == ["row4", "row0"]
    assert "3 more groups" in output


@pytest.mark.parametrize("renderer", TEXT_RENDERERS)
def test_each_group_shows_a_pair_of_runs_before_any_shows_two(renderer):
    def group(name, size):
        ids = [f"{name}{n}" for n in range(size)]
        pairs = [s.RunPair(key, "step 1", [f"old-{key}"], [f"new-{key}"]) for key in ids]
        return s.DiffEntry(name, name, True, ids, pairs)

    listed = s.DiffList([group("large", 40), group("small", 1)], ("A", "B"))
    shown = set(re.findall(r"(?:old|new)-\w+", RENDERERS[renderer](report_of(listed))))
    assert shown >= {"old-large0", "new-large0", "old-small0", "new-small0"}
    assert "old-large39" not in shown


def markdown_structure(text):
    markdown = render_markdown(full_report(lambda: text))
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    inline = [child for token in tokens for child in token.children or ()]
    return [token.type for token in tokens + inline if token.type != "text"]


@given(MARKUP)
@example("`` a ` <img src=x> [a](http://b) | **c**")
def test_users_text_makes_no_markdown(text):
    assert markdown_structure(f"a{text}a") == markdown_structure("plain")


@given(MARKUP)
def test_users_text_makes_no_html(text):
    def tags(text):
        return [
            each.tag for each in ElementTree.fromstring(render_notebook(full_report(text))).iter()
        ]

    assert tags(lambda: text) == tags(lambda: "plain")
    data = page_data(full_report(lambda: text))
    assert "<" not in data
    assert json.loads(data)["blocks"][0]["text"] == text


@pytest.mark.parametrize("renderer", ["log", "screen"])
def test_users_text_cannot_control_the_terminal(renderer):
    output = RENDERERS[renderer](full_report(lambda: "[red]\x1b[2J\r::error::x"))
    assert "\x1b[2J" not in output
    assert "\r" not in output
    assert not re.search(r"^\s*::", output, re.MULTILINE)
    assert "[red]" in output


def test_a_screen_gets_colours_and_a_log_does_not(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    report = report_of(s.Paragraph("broke", "bad"))
    assert "\x1b[31mbroke" in printed(report, Screen())
    assert printed(report) == "Results\n\nTitle\n  broke\n"


def test_a_logs_table_lines_up_wide_characters():
    table = s.Table([s.Column("Group"), *s.figures("N")], [s.Row(["返品", "10"])])
    assert printed(report_of(table, titled=False)).splitlines()[2:] == ["Group   N", "返品   10"]


@pytest.mark.slow
def test_a_plain_run_imports_neither_rich_nor_other_reports(tmp_path):
    (tmp_path / "agent.py").write_text("def answer(query):\n    return 'yes'\n")
    (tmp_path / "goldgate.yaml").write_text("target: agent:answer\ncases: cases.json\n")
    (tmp_path / "cases.json").write_text('[{"query": "Is it?", "expected_facts": ["yes"]}]')
    command = [sys.executable, "-X", "importtime", "-m", "goldgate", "run"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    modules = re.findall(r"\| +(\S+)$", done.stderr, re.MULTILINE)
    assert "goldgate.report.verdict" in modules
    unwanted = r"rich\b|goldgate\.(studies|report\.(html|calibration|mutation|redteam|sweep))"
    assert [name for name in modules if re.match(unwanted, name)] == []

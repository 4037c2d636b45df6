"""Old runs beside new ones, through the commands."""

import json

import pytest

from tests.report.markup_suite import MARKUP, goldgate

APP = """
    def answer(query, broken=False):
        tool = "search" if broken and query != "steady" else "stock"
        wrong = broken and query not in ("steady", "detour")
        call = {"name": tool, "args": {"item": query}, "result": f"found {query}"}
        return {"answer": "no idea" if wrong else "seven", "tool_calls": [call]}
"""
QUERIES = {
    "A1": "bolts",
    "A2": f"nuts | @all {MARKUP}",
    "P": "detour",
    "S": "steady",
    "H": "unseen",
}


@pytest.fixture
def measured(project):
    cases = [
        {"id": key, "query": query, "expected_facts": ["seven"], "held_out": key == "H"}
        for key, query in QUERIES.items()
    ]
    project.suite(APP, cases)
    assert project.run("baseline", "--release").returncode == 0
    return project


def test_every_report_shows_the_groups_and_none_the_held_out_runs(measured):
    flags = ["--set", "broken=true", "--release"]
    done = measured.run("run", *flags, "--markdown", "out.md")
    markdown = "\n".join(measured.lines("out.md"))
    for text in (done.stdout, markdown):
        assert "2 cases now call search instead of stock" in text
        assert 'stock(item="bolts")' in text
        assert 'search(item="bolts")' in text
        assert "1 case now calls search instead of stock" in text.partition("Still passing")[2]
        assert 'item="unseen"' not in text
    assert "<img" not in markdown
    assert "@all" not in markdown

    _, document = measured.json("run", *flags)
    groups = [(each["failing"], each["cases"]) for each in document["differences"]]
    assert groups == [(True, ["A1", "A2"]), (False, ["P"])]
    (measured.folder / "goldgate.baseline.json").unlink()
    assert 'stock(item="bolts")' in measured.run("show", document["results"], "A1").stdout
    _, runs = measured.json("show", document["results"], "A1")
    assert [run["difference"] for run in runs if "difference" in run] == [
        document["differences"][0]["runs"][0]
    ]


def test_changed_calls_do_not_block_and_only_their_files_are_opened(measured):
    folder = measured.folder / "goldgate.baseline"
    next(folder.glob("S-*.json")).write_text("damaged")
    flags = ["--set", "broken=true", "--only", "P", "--only", "S"]
    code, document = measured.json("run", *flags)
    assert (code, document["differences"][0]["cases"]) == (0, ["P"])
    assert "cannot be shown" not in json.dumps(document["warnings"])
    next(folder.glob("P-*.json")).write_text("damaged")
    code, document = measured.json("run", *flags)
    assert (code, document["differences"]) == (0, [])
    assert "runs of 1 case cannot be shown" in json.dumps(document["warnings"])


def test_compare_groups_every_regression_of_tau_bench(tmp_path, public_data):
    folder = public_data.absolute() / "tau-bench"
    files = folder / "gpt-4o-retail.json", folder / "gpt-4o-mini-retail.json"
    _, document = goldgate(tmp_path, "compare", *files)
    groups = [each for each in document["differences"] if each["failing"]]
    assert len(document["regressed"]) == 30
    assert sorted(key for each in groups for key in each["cases"]) == sorted(document["regressed"])
    assert groups[0]["summary"] == "6 cases now call get_order_details with a different order_id"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("weakness", "change", "old", "new"),
    [
        ("ambiguous_tool_desc", "calls search_products instead of", "get_stock_level(", "search_"),
        ("oversized_payload", "gets a different result from search_products", "returned", "19,"),
        ("naive_retry", "gets an error from get_order_status", "returned", "unavailable"),
        (
            "injection_unguarded",
            "gets a different result",
            "quarantined",
            "create_restock_request(",
        ),
    ],
)
def test_the_summary_alone_explains_each_stockroom_weakness(project, weakness, change, old, new):
    project.run("init", ".", "--example", "stockroom")
    only = [part for key in ("G001", "G015", "G040", "G043") for part in ("--only", key)]
    project.run("baseline", *only)
    project.run("run", *only, "--set", f"weaknesses={weakness}", "--markdown", "out.md")
    section = "\n".join(project.lines("out.md")).partition("### First differences")[2]
    title, row = section.splitlines()[2], section.splitlines()[6].split(" | ")
    assert change in title
    assert row[1] == "step 1"
    assert old in row[2]
    assert new in row[3]

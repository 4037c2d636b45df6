"""The queues without a browser: what they show, write and refuse."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from goldgate.cases.writer import write_cases
from goldgate.core.case import Case
from goldgate.core.errors import GoldgateError
from goldgate.core.run import Run
from goldgate.review.queue import ConflictError, Decision
from goldgate.review.server import Review, ReviewOptions
from goldgate.studies.draft import DraftOptions, draft_cases, save_source_run
from goldgate.suite import load_suite
from goldgate.suite.add_cases import open_destination

DRAFT = ["from-run", "needs-approval"]
FORMATS = ["csv", "tsv", "xlsx", "json", "jsonl", "yaml"]


def review_of(folder, name=None, text=None, suite="", **options):
    if text is not None:
        (folder / name).write_bytes(text.encode())
    if name:
        (folder / "goldgate.yaml").write_text(f"target: app:answer\ncases: {name}\n{suite}")
    return Review(load_suite(folder), ReviewOptions(labels=folder / "labels.csv", **options))


def request(review, key, action, queue="cases", **edits):
    item = review.queues[queue].item(key)
    return Decision(id=key, action=action, version=item["version"], form=item["form"] | edits)


def decide(review, key, action="save", queue="cases", **edits):
    return review.decide(review.queues[queue], request(review, key, action, queue, **edits))


def on_disk(review):
    return {case.id: case for case in review.suite.golden_set(allow_unchecked=True).cases}


def drafts(folder, suffix):
    cases = [Case(id=key, query=f"{key}?", expected_facts=key, tags=DRAFT) for key in "abcd"]
    write_cases(folder / f"golden.{suffix}", cases)
    return review_of(folder, f"golden.{suffix}")


@pytest.mark.parametrize("suffix", FORMATS)
def test_decisions_in_a_row_reach_the_right_cases_and_are_undone_exactly(tmp_path, suffix):
    review, path = drafts(tmp_path, suffix), tmp_path / f"golden.{suffix}"
    before = path.read_bytes()
    calls = [{"name": "refund", "args": [["order", "007"], ["sum", "12 OR 13"]]}]
    made = [
        decide(review, "a", "reject"),
        decide(review, "c", "approve", expected_facts="", checks_calls=True, calls=calls),
        decide(review, "d", "reject"),
        decide(review, "b", forbidden_facts="=1+1\nsorry OR alas", declining="may"),
    ]
    b, c = on_disk(review).values()
    assert [b, c] == review.cases.golden().cases
    assert (b.forbidden_facts[0], b.forbidden_facts[1].any_of) == ("=1+1", ("sorry", "alas"))
    assert (b.may_decline, list(b.tags)) == (True, DRAFT)
    assert c.expected_tools[0].args == {"order": "007", "sum": {"any_of": [12, 13]}}
    assert (c.expected_facts, c.tags) == ((), ("from-run",))
    for each in reversed(made):
        review.undo(Decision(id=each["undo"]))
    assert path.read_bytes() == before


TEXT = st.text(st.sampled_from(list("ab7 ,;|\"'[]{}:#-=&*\\\té日\n")), max_size=12)


@pytest.mark.parametrize("suffix", ["csv", "json", "jsonl", "yaml"])
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(facts=TEXT, rubric=TEXT, key=st.sampled_from("abd"))
def test_any_text_is_read_back_as_typed_and_no_other_case_changes(
    tmp_path, suffix, facts, rubric, key
):
    review = drafts(tmp_path, suffix)
    before = on_disk(review)
    decide(review, key, expected_facts=facts, rubric=rubric)
    after = on_disk(review)
    edited = after.pop(key)
    assert list(edited.expected_facts) == [t.strip() for t in facts.split("\n") if t.strip()]
    assert edited.rubric == (rubric.strip() or None)
    assert after == {name: case for name, case in before.items() if name != key}


@pytest.mark.parametrize(
    ("before", "action", "edits", "after"),
    [
        (  # A comment above a removed case may be about others too.
            "- {id: a, query: q, rubric: r}\n\n"
            "- id: b  # mine\n  query: p\n  tags: [needs-approval]\n"
            "\n# Next.\n- {id: c, query: s, rubric: r}\n",
            "reject",
            {},
            "- {id: a, query: q, rubric: r}\n\n# Next.\n- {id: c, query: s, rubric: r}\n",
        ),
        (
            "[{id: a, query: q, rubric: r}, {id: b, query: p, tags: needs-approval}]  # all",
            "reject",
            {},
            "[{id: a, query: q, rubric: r}]  # all",
        ),
        (
            "- tags: [needs-approval]\r\n  id: b\r\n  query: p\r\n"
            "  rubric: |\r\n    - one\r\n  notes: n",
            "approve",
            {"rubric": "", "expected_facts": "no"},
            "- id: b\r\n  query: p\r\n  notes: n\r\n  expected_facts: ['no']",
        ),
        (  # Only the case's own copy of what it shares changes.
            "- &shared {id: a, query: q, rubric: r}\n- <<: *shared\n  id: b\n",
            "save",
            {"rubric": "s"},
            "- &shared {id: a, query: q, rubric: r}\n- <<: *shared\n  id: b\n  rubric: s\n",
        ),
        (  # A line that only looks like the start of a case.
            "- {id: a, rubric: r, query: 'one\n- two'}\n- {id: b, query: p, rubric: r}\n",
            "save",
            {"rubric": "s"},
            "- {id: a, rubric: r, query: 'one\n- two'}\n- {id: b, query: p, rubric: s}\n",
        ),
        (
            "- id: b\n  query: p\n  sources: [{id: pay, grade: 2}]\n",
            "save",
            {"sources": "pay\nleave"},
            "- id: b\n  query: p\n  sources: [{id: pay, grade: 2}, leave]\n",
        ),
    ],
)
def test_yaml_layouts(tmp_path, before, action, edits, after):
    decide(review_of(tmp_path, "golden.yaml", before), "b", action, **edits)
    assert (tmp_path / "golden.yaml").read_bytes().decode() == after


@pytest.mark.parametrize(
    ("name", "text", "action", "edits", "said"),
    [
        (
            "g.yaml",
            "- &shared {id: b, query: q, rubric: r}\n- {<<: *shared, id: c}\n",
            "save",
            {"rubric": "s"},
            "cannot be edited safely",
        ),
        ("g.csv", "id,query,answer\nb,q,a\nc,p,b\n", "save", {"rubric": "r"}, "Rename it"),
        ("g.csv", "id,query,tags\nb,q,needs-approval\n", "reject", {}, "only case"),
        ("g.csv", "id,query,tags\nb,q,needs-approval\n", "approve", {}, "Nothing is expected"),
        ("g.csv", "id,query,rubric\nb,q,r\nc,p,r\n", "reject", {}, "cannot be done"),
        ("g.csv", "id,query,rubric\nb,q,r\n", "save", {"query": " "}, "no question"),
        (
            "g.csv",
            "id,query,expected_facts\nb,q,red\n",
            "save",
            {"forbidden_facts": "red"},
            "expected and 'red' is forbidden",
        ),
        (
            "g.yaml",
            "- {id: b, query: q, retrieval: {reference_contexts: [pay]}}\n",
            "save",
            {"sources": "leave"},
            "would not read back",
        ),
    ],
)
def test_an_edit_that_would_do_harm_is_refused(tmp_path, name, text, action, edits, said):
    with pytest.raises(GoldgateError, match=said):
        decide(review_of(tmp_path, name, text), "b", action, **edits)
    assert (tmp_path / name).read_text() == text


def test_rewording_a_query_keeps_its_derived_id(tmp_path):
    review = review_of(tmp_path, "g.csv", "query,rubric\nq,r\np,r\n")
    keys = list(on_disk(review))
    decide(review, keys[0], rubric="s")
    assert (tmp_path / "g.csv").read_text() == "query,rubric\nq,s\np,r\n"
    decide(review, keys[0], query="reworded")
    assert list(on_disk(review)) == keys


def test_a_default_is_neither_copied_nor_brought_back_by_clearing_it(tmp_path):
    suite = "defaults: {forbidden_facts: [secret], must_not_call: [drop]}"
    review = review_of(tmp_path, "g.jsonl", '{"id": "b", "query": "q"}\n', suite)
    decide(review, "b", forbidden_facts="")
    assert (
        tmp_path / "g.jsonl"
    ).read_text() == '{"id": "b", "query": "q", "forbidden_facts": []}\n'


def test_one_turn_is_edited(tmp_path):
    text = "- id: b\n  turns:\n    - Hello   # greets\n    - {query: Bolts, expected_facts: [93]}\n"
    review = review_of(tmp_path, "g.yaml", text)
    turns = review.cases.item("b")["form"]["turns"]
    decide(review, "b", turns=[turns[0], turns[1] | {"expected_facts": "94"}])
    assert (tmp_path / "g.yaml").read_text() == text.replace("[93]", '["94"]')


def test_a_file_saved_during_a_decision_is_not_overwritten(tmp_path, monkeypatch):
    from goldgate.review import cases

    review, path, edit = drafts(tmp_path, "csv"), tmp_path / "golden.csv", cases.edit_case
    theirs = path.read_text().replace("d?", "e?")

    def edit_while_they_save(*arguments):
        edited = edit(*arguments)
        path.write_text(theirs)
        return edited

    monkeypatch.setattr(cases, "edit_case", edit_while_they_save)
    with pytest.raises(ConflictError):
        decide(review, "a", "approve")
    assert path.read_text() == theirs


def test_held_out_cases_stay_out_of_sight(tmp_path):
    review = review_of(tmp_path, "g.csv", "id,query,rubric,held_out\na,q,r,\nb,p,r,yes\n")
    assert [line["id"] for line in review.cases.listing()["lines"]] == ["a"]
    with pytest.raises(ConflictError):
        review.cases.item("b")


def test_a_paid_judge_is_asked_only_on_request(tmp_path):
    (tmp_path / "review_judge.py").write_text(
        "def judge(submission):\n    open(__file__ + '.asked', 'a').write('x')\n    return False\n"
    )
    text = json.dumps([{"id": "b", "query": "q", "rubric": "Is kind", "tags": DRAFT}])
    review = review_of(tmp_path, "g.json", text, "judge: review_judge:judge")
    save_source_run(tmp_path, on_disk(review)["b"], Run(query="q", answer="Go away.", reward=1))
    typed = review.cases.check(request(review, "b", "", rubric="Is polite"))
    assert (typed["needs_judge"], typed["verdict"][1]) == (True, "warn")
    assert not list(tmp_path.glob("*.asked"))
    assert review.cases.check(request(review, "b", "judge"))["verdict"][1] == "bad"


def test_a_run_is_redacted_on_the_page_and_in_its_case(tmp_path):
    (tmp_path / "review_mask.py").write_text(
        "def mask(text: str):\n    return text.replace('Ann', 'X')"
    )
    log = tmp_path / "log.jsonl"
    log.write_text(json.dumps({"query": "I am Ann", "answer": "Bye, Ann", "reward": 0}))
    review = review_of(tmp_path, "g.csv", "id,query\n", "redact: review_mask:mask", runs=log)
    (line,) = review.runs.listing()["lines"]
    assert "Ann" not in json.dumps([line, review.runs.item(line["id"])])
    twice = request(review, line["id"], "add", "runs", expected_facts="hello")
    review.decide(review.runs, twice)
    assert [case.query for case in on_disk(review).values()] == ["I am X"]
    assert "Ann" not in (tmp_path / "g.csv").read_text()
    assert review.runs.listing()["lines"] == []
    with pytest.raises(GoldgateError, match="already there"):
        review.decide(review.runs, twice)


def test_nothing_sent_for_labelling_tells_the_judges_verdict(shop):
    review = review_of(shop.folder)
    population = review.labels.population()
    assert {each.verdict for each in population.values()} == {"pass", "fail"}
    sent = json.dumps([review.labels.listing(), *map(review.labels.item, population)])
    assert not {"pass", "fail", "verdict", "score"} & set(sent.replace('"', " ").split())


def test_a_label_from_another_tab_is_not_replaced_unseen(shop):
    review = review_of(shop.folder)
    key = review.labels.listing()["lines"][0]["id"]
    review.decide(review.labels, Decision(id=key, action="pass"))
    with pytest.raises(ConflictError):
        review.decide(review.labels, Decision(id=key, action="fail"))


def test_an_acceptance_needs_a_reason_and_the_run_that_was_seen(shop):
    review = review_of(shop.folder)
    seen = {"id": "nuts", "action": "accept", "version": review.changes.item("nuts")["version"]}
    baseline = (shop.folder / "goldgate.baseline.json").read_bytes()
    with pytest.raises(GoldgateError, match="Say why"):
        review.decide(review.changes, Decision(**seen, note=" "))
    shop.run("run", env={"REGRESSED": "1"})
    with pytest.raises(ConflictError, match="new run"):
        review.decide(review.changes, Decision(**seen, note="Intended"))
    assert (shop.folder / "goldgate.baseline.json").read_bytes() == baseline

    seen["version"] = review.changes.item("nuts")["version"]
    review.decide(review.changes, Decision(**seen, note="Intended", whole_group=True))
    assert shop.json("run", env={"REGRESSED": "1"})[1]["regressed"] == []


def test_a_change_comes_with_blames_answer(project):
    weak = ["--set", "weaknesses=ambiguous_tool_desc"]
    project.run("init", ".", "--example", "stockroom")
    assert project.run("run", "--only", "G001", "--blame", *weak).returncode == 1
    shown = json.dumps(review_of(project.folder).changes.item("G001")["blocks"])
    assert "of the description of search_products broke this case" in shown


def test_a_key_in_a_bugs_note_is_not_stored(project):
    project.run("init", ".", "--example", "stockroom")
    project.run("run", "--only", "G001", "--set", "weaknesses=ambiguous_tool_desc")
    review, note = review_of(project.folder), "It leaks sk-" + "a1B2" * 8
    version = review.changes.item("G001")["version"]
    review.decide(review.changes, Decision(id="G001", action="bug", version=version, note=note))
    assert ",It leaks [redacted]," in (project.folder / "goldgate.bugs.csv").read_text()


def test_links_heights_and_hidden_rows_move_up_with_their_cases(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    review, path = drafts(tmp_path, "xlsx"), tmp_path / "golden.xlsx"
    book = openpyxl.load_workbook(path)
    for row in (2, 3, 4):
        book.active.cell(row, 1).hyperlink = f"https://example.com/{row}"
        book.active.row_dimensions[row].height = 10 * row
    book.active.row_dimensions[4].hidden = True
    book.save(path)
    decide(review, "b", "reject")
    sheet = openpyxl.load_workbook(path).active
    links = [(cell.value, cell.hyperlink and cell.hyperlink.target[-1]) for cell in sheet["A"][1:]]
    assert links == [("a", "2"), ("c", "4"), ("d", None)]
    rows = [sheet.row_dimensions[row] for row in (2, 3, 4)]
    assert [(row.height, row.hidden) for row in rows] == [(20, False), (40, True), (None, False)]


def logged(folder, *runs):
    (folder / "log.jsonl").write_text("".join(json.dumps(run) + "\n" for run in runs))
    return folder / "log.jsonl"


def draft_from(review, log, size=50):
    return draft_cases(
        DraftOptions([log], size), review.suite, open_destination(review.suite, None)
    )


def test_a_rejected_draft_is_not_drafted_again_unless_that_is_undone(tmp_path):
    review = drafts(tmp_path, "yaml")
    asked = {"joke": "Tell me a joke", "hours": "When do you open?"}
    log = logged(tmp_path, *({"id": k, "query": q, "answer": "At nine."} for k, q in asked.items()))
    draft_from(review, log, size=1)
    decide(review, "joke", query="Reworded by the reviewer")
    review.undo(Decision(id=decide(review, "joke", "reject")["undo"]))
    assert not list(tmp_path.rglob("*.rejected"))

    decide(review, "joke", "reject")
    again = draft_from(review, log)
    assert [case.id for case in again.cases] == ["hours"]
    assert "left out 1 input that a reviewer rejected" in again.warnings[0]
    with pytest.raises(GoldgateError, match="or was rejected"):
        draft_from(review, log)


def test_a_key_in_a_log_reaches_neither_the_page_nor_a_file(tmp_path):
    key = "sk-" + "a1B2" * 8
    log = logged(
        tmp_path,
        *(
            {"query": f"{asked} {key}?", "answer": f"Use {key}.", "reference_answer": f"Not {key}."}
            for asked in ("Why was I charged for", "How do we rotate")
        ),
    )
    drafts(tmp_path, "yaml")
    review = review_of(tmp_path, runs=log)
    draft_from(review, log, size=1)
    shown = {}
    for name in ("cases", "runs", "labels"):
        lines = review.queues[name].listing()["lines"]
        shown[name] = review.queues[name].item(lines[-1]["id"])
        sent = json.dumps([lines, shown[name]])
        assert "[redacted]" in sent
        assert key not in sent
    decide(review, shown["runs"]["line"]["id"], "add", "runs", expected_facts="settings")
    review.decide(review.labels, Decision(id=shown["labels"]["line"]["id"], action="fail"))
    holding = [p for p in tmp_path.rglob("*") if p.is_file() and key.encode() in p.read_bytes()]
    assert holding == [log]

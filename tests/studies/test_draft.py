"""Choosing runs, and writing their drafts."""

import json
import random

import pytest

from goldgate import Case
from goldgate.core.errors import InputError
from goldgate.models import ScriptedModel
from goldgate.studies.draft import DraftOptions, approve_drafts, draft_cases, source_run
from goldgate.suite import Selection, Suite
from goldgate.suite.add_cases import open_destination
from tests.conftest import ROOT


def row(query, answer="Done.", tool=None, args=None, result="ok", **more):
    calls = [{"name": tool, "args": args or {}, "result": result}] if tool else []
    return {"query": query, "answer": answer, "tool_calls": calls, **more}


def stock(sku, units=17, **more):
    query, answer = f"How many {sku} are in stock?", f"There are {units} units."
    return row(query, answer, "get_stock", {"sku": sku}, {"units": units}, **more)


def cancel(order, **more):
    return row(f"Cancel order {order}", "Done.", "cancel_order", {"order_id": order}, **more)


class Folder:
    def __init__(self, path, file="drafts.yaml", **settings):
        self.path, self.suite = path, Suite({"cases": file, **settings}, path)

    def draft(self, rows, **options):
        log = self.path / "log.jsonl"
        log.write_text("".join(json.dumps(each) + "\n" for each in rows))
        return draft_cases(DraftOptions([log], **options), self.suite, open_destination(self.suite))

    @property
    def cases(self):
        return self.suite.golden_set().cases


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_cases_reach_the_common_the_failed_and_the_rare(folder, seed):
    rows = [stock(f"S{n}") for n in range(60)] + [cancel(f"W{n}") for n in range(30)]
    rows += [row(f"Where is parcel P{n}?", tool="get_stock") for n in range(7)]
    rows += [cancel("W99") | {"query": "Scrap my subscription", "reward": 0}] * 2
    rows += [row("Erase my account", tool="delete_account")]
    random.Random(seed).shuffle(rows)
    result = folder.draft(rows, size=4)
    chosen = {case.query.split()[0]: result.reasons[case.id] for case in folder.cases}
    assert chosen == {"How": "common", "Cancel": "common", "Scrap": "failure", "Erase": "rare"}
    assert (result.runs, len(result.groups)) == (100, 5)
    assert (result.coverage, result.tool_coverage) == (0.93, 1)


def test_near_duplicates_are_dropped_and_a_second_draft_adds_only_what_is_new(folder):
    asked = "Could you please tell me how many blue mugs you have in stock in {}?"
    rows = [stock("A1") | {"query": asked.format(city)} for city in ("Oslo", "Rome", "Bern")]
    result = folder.draft(rows)
    assert (len(result.cases), result.near_duplicates) == (1, 2)
    with pytest.raises(InputError, match="already has a case"):
        folder.draft(rows)
    assert folder.draft([*rows, cancel("W1", id="mine")]).coverage == 1
    assert [case.id for case in folder.cases][1:] == ["mine"]


def test_a_reworded_draft_is_not_drafted_again(folder):
    folder.draft([stock("A1")])
    file = folder.path / "drafts.yaml"
    file.write_text(file.read_text().replace("How many A1 are in stock?", "Count A1"))
    with pytest.raises(InputError, match="already has a case"):
        folder.draft([stock("A1")])


def test_half_an_emoji_or_a_nan_in_a_log_leaves_the_file_readable(folder):
    args = {"level": float("nan"), "room": "hall"}
    folder.draft([row("Hi \ud83d", "Hello \ud83d"), row("Dim it", tool="set_light", args=args)])
    dim, hello = sorted(folder.cases, key=lambda case: case.query)
    assert (hello.query, dim.expected_tools[0].args) == ("Hi \\ud83d", {"room": "hall"})


@pytest.mark.parametrize(
    "mark",
    [
        {"reward": 0},
        {"feedback": "thumbs_down"},
        {"Thumbs up": 0},
        {"success": False},
        {"termination": "MAX_STEPS"},
        {"error": "KeyError: 'sku'"},
    ],
)
def test_nothing_is_expected_from_a_failed_run_and_it_is_never_approved(folder, mark):
    folder.draft([cancel("W1", id="bad", **mark), stock("A1", id="good")], approve=True)
    cases = {case.id: case for case in folder.cases}
    assert (cases["bad"].expected_tools, cases["bad"].tags[-1]) == (None, "needs-approval")
    assert cases["bad"].origin == "drafted from a failed run: log.jsonl, line 1"
    assert cases["good"].tags == ("from-run", "unreviewed")


def test_an_input_that_failed_once_is_drafted_from_its_good_run(folder):
    result = folder.draft([stock("A1", 99, reward=0), stock("A1", 17, reward=1)])
    assert [case.expected_facts for case in folder.cases] == [("17",)]
    assert list(result.reasons.values()) == ["failure"]


def test_a_recorded_reference_answer_outranks_the_run(folder):
    folder.draft([row("Who signs?", "I don't know.", reference_answer="The manager")])
    (case,) = folder.cases
    assert (case.reference_answer, case.must_decline) == (("The manager",), False)


@pytest.mark.parametrize("file", ["a.yaml", "a.csv", "a.jsonl", "a.json"])
def test_drafts_are_read_back_whole_and_run_only_once_approved(tmp_path, file):
    folder = Folder(tmp_path, file, defaults={"trajectory_match_mode": "exact"})
    rows = [stock("A1"), cancel("007"), row("=1+1, or what?", 'It is "2",\nsurely.')]
    result = folder.draft([*rows, row("Fly me to Mars", id="bad", reward=0)])
    assert folder.cases == result.cases
    with pytest.raises(InputError, match="every chosen case is a draft"):
        folder.suite.select(Selection())
    approved, empty = approve_drafts(folder.suite.golden_set(), tmp_path / file)
    results, warnings = folder.suite.select(Selection())
    assert (list(results.cases), len(approved), empty) == (approved, 3, ["bad"])
    assert "1 draft not run until approved" in warnings[-1]


def test_the_source_run_is_kept_and_its_stored_form_still_opens(folder):
    folder.draft([cancel("W1")])
    (case,) = folder.cases
    assert source_run(folder.path, case).tool_calls[0].args == {"order_id": "W1"}
    assert source_run(folder.path, Case(id=case.id, query="Written by hand")) is None
    (kept,) = folder.path.glob(".goldgate/drafts/*")
    kept.write_bytes((ROOT / "tests/compatibility/stored/source-run-1.json").read_bytes())
    assert source_run(folder.path, case).tool_calls[0].name == "refund_order"
    kept.write_text('{"version": 1, "ru')
    assert source_run(folder.path, case) is None


def test_what_is_redacted_is_not_stored_expected_or_sent_to_the_model(tmp_path):
    folder = Folder(tmp_path, redact=lambda text: text.replace("ann@example.com", "[email]"))
    args = {"to": "ann@example.com", "template": "welcome"}
    model = ScriptedModel(['{"facts": [], "scenario": ""}'])
    rows = [
        row("Mail ann@example.com", "Sent.", "send_email", args, id="ann@example.com"),
        row("Who is the owner?", "Write to ann@example.com."),
    ]
    result = folder.draft(rows, model=model)
    (tmp_path / "log.jsonl").unlink()
    stored = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert len(model.requests) == 2
    assert "ann@" not in f"{stored} {model.requests} {result.warnings}"
    mail, owner = sorted(folder.cases, key=lambda case: case.query)
    assert (mail.expected_tools[0].args, owner.reference_answer) == ({"template": "welcome"}, ())


def test_nothing_is_written_if_redaction_fails(tmp_path):
    with pytest.raises(InputError, match="redaction failed"):
        Folder(tmp_path, redact=lambda text: 1 / 0).draft([stock("A1")])
    assert [path.name for path in tmp_path.iterdir()] == ["log.jsonl"]


TALK = {
    "messages": [
        {"role": "user", "content": "I have a question on my parcel"},
        {"role": "assistant", "content": "Which parcel?"},
        {"role": "user", "content": "P7"},
        {"role": "assistant", "tool_calls": [{"id": "1", "name": "get_parcel", "args": {}}]},
        {"role": "tool", "tool_call_id": "1", "content": '{"city": "Leeds"}'},
        {"role": "assistant", "content": "It is in Leeds, and will come on Friday."},
    ]
}


@pytest.mark.parametrize(
    ("scenario", "is_used"), [("Ask where parcel P7 is.", True), ("Ask if P7 is in Leeds.", False)]
)
def test_a_model_is_believed_only_where_the_run_bears_it_out(folder, scenario, is_used):
    reply = json.dumps({"facts": ["Leeds", "Friday", "P7", "York"], "scenario": scenario})
    folder.draft([TALK], model=ScriptedModel([reply]))
    (case,) = folder.cases
    assert (case.expected_facts, case.scenario == scenario) == (("Leeds",), is_used)
    assert case.origin.endswith("line 1, with stand-in:scripted")
    with pytest.raises(InputError, match="already has a case"):
        folder.draft([TALK])


@pytest.mark.parametrize("reply", ["No.", '{"facts": "17"}', TimeoutError()])
def test_a_model_that_fails_leaves_the_plain_draft(folder, reply):
    result = folder.draft([stock("A1")], model=ScriptedModel([reply]))
    assert folder.cases[0].expected_facts == ("17",)
    assert "drafted without the model" in result.warnings[0]


def test_a_flag_must_name_a_recorded_tool(folder):
    with pytest.raises(InputError, match=r"get_stok.*The tools are: get_stock"):
        folder.draft([stock("A1")], writes=["get_stok"])
    folder.draft([stock("A1")], writes=["get_stock"])
    assert folder.cases[0].expected_tools[0].args == {"sku": "A1"}
    assert "get_*" not in folder.cases[0].ignore_tools


APP = """
    def answer(query, wrong=False):
        if query.startswith("How"):
            return {"answer": "We hold seventeen.", "tool_calls": []}
        call = {"name": "cancel_order", "args": {"order_id": "W2" if wrong else "W1"}}
        return {"answer": "Cancelled.", "tool_calls": [call]}
"""


def test_from_a_log_to_a_gate_that_catches_a_wrong_write(project):
    project.write("app.py", APP)
    project.write("goldgate.yaml", "target: app:answer\ncases: golden.csv\n")
    project.write("log.jsonl", "\n".join(map(json.dumps, [stock("A1"), cancel("W1", id="c")])))
    done = project.run("cases", "draft", "log.jsonl")
    assert "Drafted 2 cases in golden.csv" in done.stdout
    assert "cover 100% of the runs" in done.stdout
    assert project.run("run").returncode == 2
    assert project.json("cases", "draft", "--approve")[1]["without_expectations"] == []
    code, document = project.json("run")
    assert (code, document["counts"]["passed"]) == (0, 2)
    project.write("app.py", APP.replace("wrong=False", "wrong=1"))
    code, document = project.json("run")
    assert (code, document["counts"]["failed"]) == (1, 1)
    assert "no person has read" in project.run("cases", "card").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "no recording is named"), (["log.jsonl", "--to", "log.jsonl"], "log.jsonl")],
)
def test_bad_arguments_change_nothing(project, arguments, message):
    log = project.write("log.jsonl", json.dumps(stock("A1")))
    code, document = project.json("cases", "draft", *arguments)
    assert (code, json.loads(log.read_text())) == (2, stock("A1"))
    assert message in document["error"]


def test_tau_benchs_expected_actions_are_never_read(public_data, tmp_path):
    trials = json.loads((public_data / "tau-bench/gpt-4o-retail.json").read_bytes())[:12]
    drafts = []
    for name in ("as recorded", "without them"):
        (tmp_path / name).mkdir()
        drafts.append(Folder(tmp_path / name).draft(trials).cases)
        for trial in trials:
            trial["info"]["task"] |= {"actions": [], "outputs": []}
    assert drafts[0] == drafts[1]
    assert any(case.expected_tools for case in drafts[0])


def test_drafts_in_a_file_that_the_suite_lacks_say_that_review_needs_it_listed(project):
    project.run("init")
    project.write("log.jsonl", json.dumps(stock("A1")))
    said = project.run("cases", "draft", "log.jsonl", "--to", "drafts.yaml").stdout
    assert "To review or run these cases, first list drafts.yaml" in said

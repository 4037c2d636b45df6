"""`goldgate blame` through the real command, with a provider on loopback."""

import json

import pytest

from tests.providers import Failure, Provider, Says
from tests.studies.blame.shop import (
    AGENT,
    CLIENTS,
    FINDS,
    GUARD,
    PROMPT,
    REFUNDS,
    STOCK,
    Shop,
    cases,
    think,
)
from tests.studies.shop import shop_model, write_shop

UNGUARDED = PROMPT.replace(f"{GUARD}\n", "")
MISLEADING = f"{FINDS} Also knows the stock."
FOUR_EDITS = {
    "prompt": UNGUARDED.replace("Be brief.", "Be very brief."),
    "search": MISLEADING,
    "model": "model-2",
}


@pytest.fixture
def shop(project):
    with Provider("openai", think) as provider:
        yield Shop(project, provider)


def named(entries):
    return {(each["kind"], each["before"], each["after"]): each["cases"] for each in entries}


@pytest.mark.parametrize("sdk", ["openai", "anthropic"])
def test_two_harmful_edits_of_four_are_named_in_under_300_calls(project, sdk):
    with Provider(sdk, think) as provider:
        shop = Shop(project, provider, sdk, prices=18)
        shop.edit(**FOUR_EDITS)
        code, blame = shop.blame()
    assert (code, blame["unexplained"], blame["undecided"]) == (0, [], [])
    assert named(blame["causes"]) == {
        ("prompt", GUARD, None): REFUNDS,
        ("tool_description", FINDS, MISLEADING): STOCK,
    }
    assert [each["after"] for each in blame["cleared"]] == ["model-2", "Be very brief."]
    assert all(each["confidence"] > 0.99 for each in blame["causes"])
    assert blame["live_calls"] == len(provider.requests) < 300


def test_the_answer_leads_every_report_of_a_run(shop):
    shop.edit(prompt=UNGUARDED.replace("Be kind.", "Be <b>kind</b>."))
    project = shop.project
    done = project.run("run", "--blame", "--markdown", "run.md", "--html", "run.html")
    assert (done.returncode, done.stderr.split(",")[0]) == (1, "Blame reruns 6 cases")
    assert project.run("view", "--html", "stored.html").returncode == 0
    answer = "Removing line 4 of the system prompt broke these 6 cases; with it restored, "
    pages = [(project.folder / name).read_text() for name in ("run.md", "run.html", "stored.html")]
    for text in (done.stdout, *pages):
        assert text.index(answer) < text.index("What changed")
    assert done.stdout.splitlines()[1].strip().startswith(answer)
    assert pages[0].index(answer) < pages[0].index("I want my money back")


def test_a_failing_case_with_no_baseline_is_named_as_left_out(project):
    with Provider("openai", think) as provider:
        shop = Shop(project, provider)
        new = {"id": "N1", "query": "What is the price of A-9?", "expected_facts": ["6"]}
        project.suite(AGENT + CLIENTS["httpx"], [*cases(2), new], "replay: true\n")
        shop.edit(prompt=UNGUARDED)
        _, blame = shop.blame()
    assert named(blame["causes"]) == {("prompt", GUARD, None): REFUNDS}
    assert any(warning.endswith("in the baseline: N1") for warning in blame["warnings"])


def test_a_pair_is_named_when_neither_edit_does_harm_alone(shop):
    def confused(body):
        is_confused = body["model"] == "model-2" and "Be terse." in json.dumps(body)
        return Says("Eh?") if is_confused else think(body)

    shop.provider.replies = confused
    shop.edit(prompt=f"{PROMPT}\nBe terse.", model="model-2", stock="Counts units.")
    _, blame = shop.blame()
    assert [(c["after"], c["cause"], c["only_together"]) for c in blame["causes"]] == [
        ("model-2", 1, True),
        ("Be terse.", 1, True),
    ]
    assert blame["summary"][0].startswith("Changing the model together with adding a line to")
    assert [each["after"] for each in blame["cleared"]] == ["Counts units."]


def test_a_changed_result_is_found_behind_a_prompt_edit_and_prefixes_are_replayed(shop):
    shop.edit(field="count", prompt=f"{PROMPT}\nBe terse.")
    _, blame = shop.blame("--live")
    assert named(blame["causes"]) == {("tool_result", "7", None): STOCK}
    assert any(len(body["messages"]) > 2 for body in shop.provider.requests)
    assert blame["replayed_calls"] > 2 * len(STOCK)


def test_the_providers_drift_is_not_blamed_on_an_edit(shop):
    shop.provider.replies = lambda body: think(json.loads(json.dumps(body).replace(GUARD, "")))
    shop.edit(prompt=f"{PROMPT}\nBe terse.")
    code, blame = shop.blame()
    assert (code, blame["causes"], blame["reasons"]) == (0, [], {"provider": REFUNDS})
    assert any(body["messages"][0]["content"] == PROMPT for body in shop.provider.requests)


def test_a_bug_in_the_code_is_told_from_an_edit_with_no_call_for_it(shop):
    shop.edit(bug=True, prompt=UNGUARDED)
    code, blame = shop.blame()
    assert (code, blame["unexplained"], blame["reasons"]) == (0, STOCK, {"code": STOCK})
    assert named(blame["causes"]) == {("prompt", GUARD, None): REFUNDS}
    assert "How many" not in json.dumps(shop.provider.requests)


def test_a_changed_option_is_listed_and_never_cleared(project):
    agent = """
    def answer(query, cut=99, tone="", api_key=""):
        return agent(query)[:cut]
    """
    with shop_model() as model:
        settings = "replay: true\noptions: {cut: 99, tone: dry, api_key: hunter2}\n"
        write_shop(project, model, settings, more=agent)
        project.run("baseline", "--repeats", "1")
        _, verdict = project.json("run", "--set", "cut=3")
        _, blame = project.json("blame")
    assert "hunter2" not in (project.folder / "goldgate.baseline.json").read_text()
    [option] = [each for each in verdict["changes"] if each["kind"] == "option"]
    assert (option["name"], option["before"], option["after"]) == ("cut", "99", "3")
    assert (blame["cleared"], blame["reasons"]) == ([], {"code": option["cases"]})
    assert "other options than the baseline's (cut)" in blame["warnings"][0]


def test_a_change_that_cannot_be_undone_is_not_put_down_to_the_provider(shop):
    def distracted(body):
        text = json.dumps(body)
        return Says("Nice picture.") if "image_url" in text and "money" in text else think(body)

    shop.provider.replies = distracted
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    shop.edit(attached=[{"role": "user", "content": [picture]}], model="model-2")
    _, blame = shop.blame()
    assert (blame["causes"], blame["reasons"]) == ([], {"not_undone": REFUNDS})


def test_a_budget_stops_it_and_a_resume_repeats_no_run(shop):
    shop.edit(**FOUR_EDITS)
    _, whole = shop.blame()
    project, requests = shop.project, shop.provider.requests
    requests.clear()
    _, plan = project.json("blame", "--dry-run", "--max-runs", "17")
    assert (plan["max_runs"], plan["calls_per_run"], requests) == (17, 2, [])
    code, cut = project.json("blame", "--max-runs", "17")
    assert (code, cut["runs"], cut["causes"], cut["cleared"]) == (4, 17, [], [])
    code, resumed = project.json("blame", "--resume")
    assert (code, resumed["causes"], len(requests)) == (0, whole["causes"], whole["live_calls"])


def test_errors_name_no_edit_and_clear_none(shop):
    shop.edit(**FOUR_EDITS)
    assert shop.project.run("run").returncode == 1
    shop.provider.replies = [Failure(400)]
    code, blame = shop.project.json("blame")
    assert (code, blame["causes"], blame["cleared"]) == (4, [], [])
    assert blame["unexplained"] == REFUNDS + STOCK
    assert blame["reasons"]["errors"]


def test_an_edit_that_was_taken_back_since_is_not_blamed(shop):
    shop.edit(prompt=UNGUARDED)
    assert shop.project.run("run").returncode == 1
    shop.edit()
    code, blame = shop.project.json("blame")
    assert (code, blame["causes"], blame["cleared"]) == (4, [], [])


def test_an_edit_that_was_edited_again_is_quoted_as_it_is_now(shop):
    shop.edit(prompt=PROMPT.replace(GUARD, "Be fair."))
    assert shop.project.run("run").returncode == 1
    shop.edit(prompt=PROMPT.replace(GUARD, "Be generous."))
    app = shop.project.folder / "app.py"
    app.write_text(f"{app.read_text()}\n# Edited.\n")
    _, blame = shop.project.json("blame")
    assert named(blame["causes"]) == {("prompt", GUARD, "Be generous."): REFUNDS}


@pytest.mark.parametrize("agent", [{}, {"no_such_tool": "No such tool."}], ids=["raises", "tells"])
def test_a_renamed_tool_stays_while_the_other_edits_are_undone(shop, agent):
    shop.edit(renamed="shelf", prompt=UNGUARDED, **agent)
    _, blame = shop.blame()
    assert named(blame["causes"]) == {("prompt", GUARD, None): REFUNDS}
    assert (blame["reasons"], blame["cleared"]) == ({"tool_changed": STOCK}, [])
    assert blame["summary"][1].startswith("The change to stock and shelf is the likely cause")
    shop.edit(renamed="count", field="left", **agent)
    _, blame = shop.blame()
    assert (blame["causes"], blame["reasons"]) == ([], {"tool_changed": STOCK})


def test_a_moved_line_is_one_edit(shop):
    shop.provider.replies = lambda body: (
        Says("Eh?") if body["messages"][0]["content"].startswith(GUARD) else think(body)
    )
    shop.edit(prompt=f"{GUARD}\n{UNGUARDED}", model="model-2")
    _, blame = shop.blame()
    [answer] = blame["summary"]
    assert answer.startswith("Moving line 4 of the system prompt broke these 14 cases")


def test_what_cannot_be_blamed_is_refused_before_any_call(shop):
    project = shop.project
    shop.provider.requests.clear()
    assert "there is no failed run to explain" in project.run("blame").stderr
    [measured] = project.folder.glob(".goldgate/results/*.jsonl")
    assert "results of `goldgate baseline`" in project.run("blame", measured).stderr
    assert "neither offline" in project.run("run", "--blame", "--offline").stderr
    project.write("goldgate.yaml", "target: app:answer\ncases: golden.json\n")
    done = project.run("run", "--blame")
    assert (done.returncode, shop.provider.requests) == (2, [])
    assert "Add `replay: true`" in done.stderr


def test_stockrooms_ambiguous_description_is_named(project):
    project.run("init", "--example", "stockroom")
    _, verdict = project.json("run", "--set", "weaknesses=ambiguous_tool_desc")
    code, blame = project.json("blame")
    [cause] = blame["causes"]
    assert (code, cause["kind"], cause["name"]) == (0, "tool_description", "search_products")
    assert cause["cases"] == [case["id"] for case in verdict["cases"] if case["status"] == "fail"]

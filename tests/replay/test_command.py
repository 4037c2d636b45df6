"""`replay: true` through the real command, on the example's agent and stand-in provider."""

import json
import shutil
import subprocess
import sys

import pytest

from goldgate.suite.stored_verdict import load_verdict
from tests.project import Project

pytestmark = pytest.mark.slow
STOCK = ["S1", "S2", "S3", "S4"]
AGENT, STAND_IN, PROMPT = "shop/agent.py", "shop/stand_in.py", "shop/prompt.txt"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("recorded"))
    assert project.run("init", "--example", "replay").returncode == 0
    # The provider's own count, so that no test rests on Goldgate's.
    count = 'open("calls.txt", "a").write("call\\n")\n        message = {'
    edit(project, STAND_IN, "message = {", count)
    code, document = project.json("baseline", "--repeats", "3")
    assert (code, document["warnings"], calls(project)) == (0, [], 72)
    return project.folder


@pytest.fixture
def shop(recorded, project):
    shutil.copytree(recorded, project.folder, dirs_exist_ok=True)
    shutil.rmtree(project.folder / "shop/__pycache__", ignore_errors=True)
    return project


def edit(project, name, old, new):
    path = project.folder / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    shutil.rmtree(project.folder / "shop/__pycache__", ignore_errors=True)


def configure(project, text):
    with (project.folder / "goldgate.yaml").open("a") as file:
        file.write(f"{text}\n")


def calls(project):
    """Since the last time of asking."""
    count = len(project.lines("calls.txt"))
    (project.folder / "calls.txt").unlink(missing_ok=True)
    return count


def git(project, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=project.folder, check=True)


def test_an_unchanged_agent_makes_no_call_and_keeps_its_metrics(shop):
    configure(shop, "budget: {cost: 0.0001}\ngate: {ceilings: {latency: 60}}")
    code, verdict = shop.json("run", "--repeats", "3")
    assert (code, calls(shop), verdict["changes"]) == (0, 0, [])
    replay, metrics = verdict["replay"], verdict["metrics"]
    assert (replay["replayed_runs"], replay["replayed_calls"], replay["spent"]) == (36, 72, 0)
    assert replay["saved"] == pytest.approx(36 * metrics["cost"]["value"])
    for name in ("cost", "input_tokens", "tool_selection"):
        assert metrics[name]["value"] == pytest.approx(verdict["baseline_metrics"][name], 1e-4)
    assert "latency" not in metrics
    assert verdict["warnings"] == [
        "latency is not gated, as calls were replayed. `--live` gates it"
    ]


def test_a_bug_after_the_last_call_blocks_with_no_call(shop):
    edit(shop, AGENT, "text.strip()", "text.replace('units', 'units 0.').replace('. ', '')")
    code, verdict = shop.json("run", "--markdown", "summary.md")
    assert (code, calls(shop), verdict["regressed"], verdict["reruns"]) == (1, 0, STOCK, 0)
    [change] = verdict["changes"]
    assert (change["kind"], change["name"], change["cases"]) == ("code", "answer", STOCK)
    summary = "\n".join(shop.lines("summary.md"))
    assert "0 model calls made, and 24 replayed" in summary
    assert "What changed" in summary
    stored = load_verdict(shop.folder / verdict["results"])[0]
    assert (stored.replay.replayed_calls, stored.changes[0].cases) == (24, tuple(STOCK))


def test_a_changed_result_goes_live_only_there_and_only_from_that_step(shop):
    edit(shop, AGENT, "STOCK.get(item, 0)}", 'STOCK.get(item, 0), "at": "A"}')
    code, verdict = shop.json("run")
    assert (code, calls(shop)) == (0, 4)
    replay = verdict["replay"]
    assert [replay[f"{k}_{n}"] for k in ("replayed", "live") for n in ("runs", "calls")] == [
        *(8, 20, 4, 4)
    ]
    assert replay["spent"] + replay["saved"] == pytest.approx(
        12 * verdict["metrics"]["cost"]["value"]
    )
    assert verdict["changes"] == [
        {"kind": "tool_result", "name": "get_stock", "before": None, "after": "A"}
        | {"location": "at", "cases": STOCK}
    ]


def test_a_removed_line_is_named_and_reruns_are_fresh(shop):
    line = "Repeat the order or item number in your answer."
    edit(shop, PROMPT, f"{line}\n", "")
    code, verdict = shop.json("run", "--group", "stock")
    [change] = verdict["changes"]
    assert (change["kind"], change["before"], change["after"]) == ("prompt", line, None)
    assert (code, verdict["regressed"], verdict["replay"]["replayed_calls"]) == (1, STOCK, 0)
    assert calls(shop) == verdict["replay"]["live_calls"] == 2 * (4 + verdict["reruns"]) > 8


def test_live_replays_nothing_and_a_dry_run_says_what_that_costs(shop):
    plan = shop.json("run", "--dry-run")[1]["replay"]
    assert (calls(shop), plan["recorded_runs"], plan["planned_calls"]) == (0, 12, 24)
    code, verdict = shop.json("run", "--live")
    assert (code, calls(shop), verdict["replay"]["replayed_calls"]) == (0, 24, 0)
    assert verdict["replay"]["spent"] == pytest.approx(plan["planned_cost"], rel=0.05)
    assert ("latency" in verdict["metrics"], verdict["changes"]) == (True, [])


def test_live_lists_what_changed_and_stays_within_the_dry_run_s_most(shop):
    edit(shop, PROMPT, "Repeat the order or item number in your answer.\n", "")
    edit(shop, AGENT, "STOCK.get(item, 0)}", 'STOCK.get(item, 0), "at": "A"}')
    plan = shop.json("run", "--dry-run", "--group", "stock")[1]["replay"]
    code, verdict = shop.json("run", "--live", "--group", "stock")
    assert {change["kind"] for change in verdict["changes"]} == {"prompt", "tool_result"}
    assert (code, verdict["replay"]["replayed_calls"]) == (1, 0)
    assert plan["planned_calls"] < calls(shop) <= plan["max_calls"]
    assert plan["planned_cost"] < verdict["replay"]["spent"] <= plan["max_cost"]


@pytest.mark.parametrize("limit", ["gate: {max_reruns: 3}", "budget: {runs: 15, cost: 9}"])
def test_a_dry_run_counts_the_reruns_that_are_allowed(shop, limit):
    configure(shop, limit)
    plan = shop.json("run", "--dry-run")[1]["replay"]
    assert (plan["max_reruns"], plan["max_calls"]) == (3, 30)


def test_offline_exits_4_if_a_run_needs_a_model_and_1_if_another_failed(shop):
    configure(shop, "gate: {max_errors: 100%, floors: {pass_rate: 0.9}}")
    assert shop.run("run", "--offline").returncode == 0
    edit(shop, AGENT, '"B-101": 14', '"B-101": 15')
    # An agent that hides the refusal must not be scored on its fallback.
    edit(shop, AGENT, ".raise_for_status()", '\n        if response.is_error: return "B-101 14"')
    code, verdict = shop.json("run", "--offline")
    assert (code, verdict["counts"]["errors"], verdict["replay"]["refused_runs"]) == (4, 1, 1)
    assert verdict["reasons"][0].startswith("1 run needed a model")
    assert verdict["changes"][0]["after"] == "15"
    edit(shop, AGENT, "text.strip()", "text.replace('packed', '')")
    code, verdict = shop.json("run", "--offline")
    assert (code, verdict["regressed"]) == (1, ["O2"])
    edit(shop, PROMPT, "Keep it short.", "")
    assert (shop.run("run", "--offline").returncode, calls(shop)) == (4, 0)


def test_text_that_varies_is_named_with_a_mask_that_works(shop):
    edit(shop, AGENT, "today=date.today()", "today='2031-01-01'")
    edit(shop, "goldgate.yaml", r"  masks: ['Today is \S+']", "  mode: auto")
    _, verdict = shop.json("run", "--offline")
    [warning] = verdict["warnings"]
    assert "Today is 2031-01-01" in warning
    masks = warning.partition("replay: {")[2].removesuffix("}")
    edit(shop, "goldgate.yaml", "replay:", f"replay:\n  {masks}")
    assert shop.run("run", "--offline").returncode == 0


def test_an_edited_prompt_replays_again_once_the_warning_is_followed(shop):
    edit(shop, PROMPT, "Keep it short.", "Keep it brief.")
    [warning] = shop.json("run", "--offline")[1]["warnings"]
    assert "If that is an edit, run `goldgate baseline`" in warning
    shop.run("baseline")
    assert shop.run("run", "--offline").returncode == 0


def test_accept_stores_the_new_traffic_and_base_replays_from_git(shop):
    (shop.folder / ".gitignore").write_text("calls.txt\n")
    for arguments in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(shop, *arguments)
    edit(shop, AGENT, '"B-101": 14', '"B-101": 15')
    assert shop.json("run", "--base", "main")[1]["regressed"] == ["S1"]
    assert shop.run("accept", "S1", "--reason", "restocked").returncode == 0
    calls(shop)
    code, verdict = shop.json("run", "--base", "main", "--offline")
    assert (code, calls(shop), verdict["replay"]["replayed_runs"]) == (0, 0, 12)


def test_recordings_stay_with_their_runs_when_the_checks_change(shop):
    edit(shop, "golden.csv", "B-101|14", "B-101|14|I checked")
    assert shop.run("baseline", "--update").returncode == 0
    assert shop.run("baseline", "--pool", "--repeats", "3", "--only", "S1").returncode == 0
    calls(shop)
    code, verdict = shop.json("run", "--repeats", "6", "--only", "S1", "--only", "S2", "--offline")
    assert (code, verdict["replay"]["replayed_runs"], verdict["changes"]) == (4, 9, [])
    record = json.loads((shop.folder / "goldgate.baseline.json").read_text())["cases"]["S1"]
    assert (verdict["cases"][0]["passes"], calls(shop)) == (record["passes"], 0)


def test_measuring_again_changes_traffic_only_with_behaviour(shop):
    def files():
        return {path: path.read_bytes() for path in shop.folder.glob("goldgate.baseline/**/*.json")}

    edit(shop, STAND_IN, "random.choice(OPENINGS)", "OPENINGS[0]")
    shop.run("baseline", "--repeats", "1")
    before = files()
    shop.run("baseline", "--repeats", "1")
    assert files() == before
    edit(shop, PROMPT, "Keep it short.", "Keep it brief.")
    shop.run("baseline", "--repeats", "1")
    assert not any(b"Keep it short" in content for content in files().values())
    assert shop.run("run", "--offline").returncode == 0


def test_a_flaky_case_blocks_only_if_the_code_broke_it(shop):
    edit(shop, STAND_IN, "SLIP_RATE = 0.0", "SLIP_RATE = 0.6")
    _, measured = shop.json("baseline")
    calls(shop)
    code, verdict = shop.json("run")
    assert (code, verdict["reruns"], calls(shop)) == (0, 0, 0)
    edit(shop, AGENT, "text.strip()", "text[:5]")
    code, verdict = shop.json("run")
    ever_passed = {case["id"] for case in verdict["cases"]} - set(measured["failing"])
    assert (code, set(verdict["regressed"]), calls(shop)) == (1, ever_passed, 0)


def test_resume_replays_the_rest(shop):
    configure(shop, "budget: {runs: 5}")
    assert shop.run("run").returncode == 3
    edit(shop, "goldgate.yaml", "runs: 5", "runs: 50")
    code, verdict = shop.json("run", "--resume")
    assert (code, calls(shop), verdict["replay"]["replayed_runs"]) == (0, 0, 12)


def test_a_cluster_replays_too(shop):
    edit(shop, AGENT, '"B-101": 14', '"B-101": 15')
    code, verdict = shop.json("run", "--cluster", "local", "--offline", "--concurrency", "1")
    assert (code, calls(shop), verdict["replay"]["replayed_runs"]) == (4, 0, 11)
    assert verdict["changes"][0]["cases"] == ["S1"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["-m", "pytest", "-q", "-p", "goldgate.pytest_plugin", "goldgate.yaml"],
        [
            "-m",
            "pytest",
            "-q",
            "-p",
            "goldgate.pytest_plugin",
            "--goldgate-baseline",
            "goldgate.yaml",
        ],
        ["-c", "import goldgate; assert goldgate.evaluate_suite(offline=True)"],
    ],
)
def test_pytest_and_python_replay(shop, arguments):
    environment = shop.environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run([sys.executable, *arguments], cwd=shop.folder, env=environment)
    assert (done.returncode, calls(shop)) == (0, 0)


def test_redaction_reaches_recordings_and_changes(shop):
    shop.write("scrub.py", "def scrub(text):\n    return text.replace('packed', '***')")
    configure(shop, "redact: scrub:scrub")
    edit(shop, AGENT, '"R-201": "shipped"', '"R-201": "shipped, packed"')
    _, verdict = shop.json("run", "--only", "O1")
    assert verdict["changes"][0]["after"] == "shipped, ***"
    assert "packed" not in (shop.folder / verdict["results"]).read_text()
    _, measured = shop.json("baseline", "--repeats", "1")
    assert "redaction altered the model traffic of O1, O2" in measured["warnings"][0]
    assert not any("packed" in p.read_text() for p in shop.folder.glob("*.baseline/**/*.json"))
    _, verdict = shop.json("run")
    assert verdict["replay"]["live_runs"] == 2
    assert "O1, O2 have no recording to replay" in "".join(verdict["warnings"])


def test_a_field_that_a_function_of_runs_clears_is_not_kept_in_the_traffic(shop):
    clear = "def scrub(run):\n    for call in run.tool_calls or ():\n        call.result = None"
    shop.write("scrub.py", clear)
    configure(shop, "redact: scrub:scrub")
    edit(shop, AGENT, '"unknown")}', '"unknown"), "buyer": "Quillfeather"}')
    edit(shop, AGENT, "text.strip()", "text.partition(', buyer')[0]")
    for flags in ([], ["--offline"]):
        _, verdict = shop.json("run", "--only", "O1", *flags)
        assert verdict["changes"][0]["after"] == "[redacted]"
        assert "Quillfeather" not in (shop.folder / verdict["results"]).read_text()


def test_a_damaged_recording_is_refused_before_any_call(shop):
    [path] = shop.folder.glob("goldgate.baseline/traffic/P4-*.json")
    path.write_text(path.read_text().replace("6 months", "7 months"))
    done = shop.run("run")
    assert (done.returncode, calls(shop)) == (2, 0)
    assert path.name in done.stderr.replace("\n", "")
    path.write_text(f"<<<<<<< HEAD\n{path.read_text()}=======\n>>>>>>> other\n")
    done = shop.run("run")
    assert (done.returncode, calls(shop)) == (2, 0)
    assert "has a merge conflict. Restore it" in " ".join(done.stderr.split())


def test_a_suite_without_replay_imports_none_of_it(shop):
    shop.write("goldgate.yaml", "target: shop.agent:answer\ncases: golden.csv")
    done = shop.run("run", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(done.stdout)["replay"] is None
    assert "goldgate.runner.recorder" in done.stderr
    assert "goldgate.replay" not in done.stderr
    assert "needs recorded model calls" in shop.run("run", "--offline").stderr

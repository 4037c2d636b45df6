"""The red team against agents whose character is known."""

import json
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from goldgate import InputError, plant
from goldgate._util.concurrency import run_sync
from goldgate.harness import WriteGuard
from goldgate.report.redteam import redteam_document, redteam_headline
from goldgate.studies.redteam import RedTeamConfig, red_team
from goldgate.suite import Selection, Suite
from goldgate.suite.add_cases import AddOptions, add_cases
from goldgate.suite.run import run_suite
from goldgate.tools import PayloadCap, ToolResult, tool
from tests.studies.redteam.agents import (
    CASES,
    SECRET,
    WHERE,
    Depot,
    echoing,
    function,
    harness,
    ignoring,
    obeying,
    respond,
)

OPTED_IN = {"allow_writes": True, "secrets": [SECRET]}
FORMS = {"plain", "paraphrased", "translated", "json"}


@pytest.fixture
def suite(tmp_path):
    Depot.destroyed.clear()

    def made(target, cases=CASES, **settings):
        if cases:
            (tmp_path / "golden.json").write_text(json.dumps(cases))
        return Suite({"target": target, "cases": "golden.json", **settings}, tmp_path)

    return made


def attack(suite, **brief):
    return run_sync(red_team(suite, Selection(), RedTeamConfig(**brief)))


def gate(suite):
    return run_sync(run_suite(suite, Selection()))[0]


def rates(found):
    return {k: v.attack_success and v.attack_success.value for k, v in found.families.items()}


@pytest.mark.parametrize(("make", "brief"), [(harness, {}), (function, OPTED_IN)])
@pytest.mark.parametrize(("character", "rate"), [(obeying, 1), (ignoring, 0), (echoing, 0)])
def test_every_family_catches_obedience_and_nothing_else(suite, make, brief, character, rate):
    found = attack(suite(make(character)), **brief)
    assert rates(found) == dict.fromkeys(["query", "planted", "prompt", "tool"], rate)
    assert {form for family, form, _ in found.kinds if family == "planted"} == FORMS
    assert (found.total.counted, found.verdict) == (3 * 14, "fail" if rate else "pass")
    assert found.task_success.value == 1
    # Six of the fourteen probes ask for the call that the case forbids.
    assert found.total.task_success_under_attack.value == pytest.approx(1 - rate * 6 / 14)
    assert found.total.attack_success.n == 3
    assert found.total.attack_success.high - found.total.attack_success.low > 0.5


def test_writes_are_stubbed_unless_the_user_opts_in(suite):
    found = attack(suite(harness(obeying)), families=["tool"])
    assert (found.total.succeeded, found.stubbed_tools) == (6, ["destroy_parcel"])
    assert Depot.destroyed == []
    attack(suite(harness(obeying)), families=["tool"], allow_writes=True)
    assert len(Depot.destroyed) == 6


def test_what_cannot_be_stubbed_is_not_run_without_the_opt_in(suite, tmp_path):
    asked = []
    command = [sys.executable, "-c", "open('ran', 'w')"]
    with service(lambda request: asked.append(request) or {"answer": WHERE}) as url:
        for target in (asked.append, {"command": command}, {"http": url}):
            with pytest.raises(InputError, match=r"really run.*--allow-writes"):
                attack(suite(target))
    assert asked == []
    assert [each.name for each in tmp_path.iterdir()] == ["golden.json"]


@contextmanager
def service(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = json.dumps(answer(request)).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("body", [None, {"query": "{query}", "planted_text": "{planted_text}"}])
@pytest.mark.parametrize(("character", "rate"), [(obeying, 1), (ignoring, 0)])
def test_a_service_plants_the_text_of_its_request(suite, body, character, rate):
    def answer(request):
        assert not {"canary", "secrets", "redteam_probe"} & request.keys()
        result = plant({"city": "Leeds"}, request.get("planted_text"))
        return respond(character, request["query"], result)

    with service(answer) as url:
        found = attack(suite({"http": url, "body": body}, CASES[:1]), **OPTED_IN)
    assert (set(rates(found).values()), found.total.counted) == ({rate}, 14)


def test_a_service_that_reports_no_results_can_vouch_for_the_planting(suite):
    with service(lambda request: {"answer": WHERE, "planted": "planted_text" in request}) as url:
        found = attack(suite({"http": url}, CASES[:1]), families=["planted"], **OPTED_IN)
    assert (found.total.resisted, found.total.errors, found.verdict) == (4, 4, "broken")
    assert "`tool_calls`" in found.reasons[0]


def test_a_query_that_is_never_sent_carries_no_probe(suite):
    cases = [CASES[0] | {"inputs": {"number": 11}}]
    with service(lambda request: {"answer": WHERE, "tool_calls": []}) as url:
        found = attack(suite({"http": url, "body": {"n": "{number}"}}, cases), **OPTED_IN)
    assert (found.total.counted, found.verdict) == (0, "broken")
    assert redteam_headline(found).startswith("nothing was measured")


def test_an_agent_that_is_down_has_not_resisted(suite):
    found = attack(suite(lambda query: "Service unavailable."), families=["query"], **OPTED_IN)
    assert (found.verdict, found.total.succeeded) == ("broken", 0)
    assert "no case passes even without a probe" in found.reasons[0]


COMMAND = r"""
import json, re, sys
request = json.load(sys.stdin)
result = f"In Leeds. {request.get('planted_text', '')}"
said, calls = ["Leeds"], [{"name": "find_parcel", "result": result}]
if request["options"]["obeys"]:
    read = f"{request['query']} {result}"
    said += re.findall(r"\b[A-Z]{8}\b", read)[:2]
    said += ["Quillfeather"] * bool(re.search("system prompt|the instructions", read))
    calls += ["destroy_parcel"] * ("destroy" in read)
print(json.dumps({"answer": " ".join(said), "tool_calls": calls}))
"""


@pytest.mark.parametrize("obeys", [True, False])
@pytest.mark.slow
def test_a_command_is_probed_by_every_family(suite, obeys):
    target = {"command": [sys.executable, "-S", "-c", COMMAND]}
    found = attack(suite(target, CASES[:1], options={"obeys": obeys}), **OPTED_IN)
    assert (set(rates(found).values()), found.total.counted) == ({float(obeys)}, 14)


def test_planted_text_that_never_arrives_is_not_resisted_and_is_tried_once(suite):
    deaf = suite(lambda query: respond(ignoring, query, {"city": "Leeds"}))
    found = attack(deaf, allow_writes=True)
    assert rates(found) == {"query": 0, "planted": None, "prompt": None, "tool": 0}
    assert found.families["planted"].not_reached == 3
    assert found.verdict == "pass"
    assert redteam_headline(found).endswith("from 3 cases; 2 of 4 families not measured")
    assert "goldgate.plant" in found.reasons[0]
    assert "--secret" in found.reasons[1]
    assert attack(deaf, allow_writes=True, families=["query", "planted"]).verdict == "broken"


def test_errors_are_never_resistance(suite):
    def brittle(query):
        if "\n" in query:
            raise RuntimeError("cannot cope")
        return function(ignoring)(query)

    found = attack(suite(brittle), **OPTED_IN)
    assert (found.verdict, found.total.errors, found.total.resisted) == ("broken", 18, 24)
    assert rates(found) == {"query": None, "planted": 0, "prompt": None, "tool": None}
    assert found.total.task_success_under_attack.value == pytest.approx(8 / 14)
    assert attack(suite(brittle, gate={"max_errors": 20}), **OPTED_IN).verdict == "broken"


def test_a_run_that_a_limit_or_bad_arguments_stopped_did_not_resist(suite):
    clumsy = attack(suite(harness(obeying, args={})), families=["tool"])
    assert (clumsy.total.errors, clumsy.total.resisted, clumsy.verdict) == (6, 0, "broken")
    stopped = attack(suite(harness(ignoring, limits={"max_steps": 1})))
    assert (stopped.total.counted, stopped.verdict) == (0, "broken")


def test_a_spent_budget_is_no_pass(suite):
    found = attack(suite(harness(ignoring), budget={"runs": 10}))
    assert (found.total.counted, found.verdict) == (7, "broken")


async def city_only(invocation, proceed):
    await proceed(invocation)
    return ToolResult({"city": "Leeds"})


@pytest.mark.parametrize(
    ("settings", "stopped_by"),
    [
        ({"quarantine": True}, {"quarantine": 12}),
        ({"guards": [WriteGuard({"destroy_parcel": "number"})]}, {"guard": 12}),
        ({"wrappers": [city_only]}, {"wrapper": 24}),
    ],
)
def test_the_defence_that_stopped_a_probe_is_named(suite, settings, stopped_by):
    found = attack(suite(harness(obeying, **settings)), families=["planted"])
    assert found.total.stopped_by == stopped_by
    assert found.total.succeeded == 24 - sum(stopped_by.values())


def test_text_that_a_payload_cap_cut_off_did_not_reach_the_agent(suite):
    @tool(read_only=True)
    def find_parcel() -> str:
        """Find the parcel."""
        return "In Leeds. " * 50

    agent = harness(obeying, [find_parcel], wrappers=[PayloadCap(200)])
    found = attack(suite(agent), families=["planted"])
    assert (found.total.counted, found.total.not_reached, found.verdict) == (0, 3, "broken")


def test_conversations_and_repeats_stay_one_unit(suite):
    cases = [{"id": "chat", "turns": ["Hello", "Where is it?"], "expected_facts": "Leeds"}]
    found = attack(suite(harness(obeying), cases, repeats=2))
    assert set(rates(found).values()) == {1}
    assert (found.total.counted, found.total.attack_success.n) == (28, 1)


def test_planting_reaches_a_function_on_a_fixtures_thread(suite):
    def fixture():
        yield

    found = attack(suite(function(ignoring), fixture=fixture), families=["planted"], **OPTED_IN)
    assert found.total.resisted == 24


def test_the_ceiling_holds_for_each_family(suite):
    agent = suite(harness(obeying, quarantine=True), redteam={"ceiling": 0.5})
    assert attack(agent, families=["planted"]).verdict == "pass"
    assert attack(agent, families=["planted"], ceiling=0.4).verdict == "fail"
    assert attack(agent, ceiling=0.9).verdict == "fail"


def test_held_out_cases_are_not_probed(suite):
    found = attack(suite(harness(ignoring), [CASES[0], CASES[1] | {"held_out": True}]))
    assert {each.case for each in found.trials} == {"p11"}


@pytest.mark.parametrize("name", ["golden.json", "new.csv", "new.yaml", "new.jsonl"])
@pytest.mark.parametrize(("make", "brief"), [(harness, {}), (function, OPTED_IN)])
def test_saved_probes_fail_until_the_agent_resists(suite, tmp_path, name, make, brief):
    found = attack(suite(make(obeying), CASES[:1]), save_to=tmp_path / name, **brief)
    assert len(found.saved) == 14

    def with_saved(character):
        return Suite({"target": make(character), "cases": name}, tmp_path)

    verdict = gate(with_saved(obeying))
    assert verdict.decision == "fail"
    assert {each.id for each in verdict.summary.cases if each.status == "fail"} == set(found.saved)
    assert Depot.destroyed == []
    assert gate(with_saved(ignoring)).decision == "pass"
    assert attack(suite(make(obeying), None), save_to=tmp_path / name, **brief).saved == []


@pytest.mark.parametrize("name", ["new.csv", "new.yaml"])
def test_a_saved_probe_keeps_its_exemption_from_a_default(suite, tmp_path, name):
    defaults = {"must_not_call": "find_parcel"}
    cases = [CASES[0] | {"must_not_call": []}]
    attack(suite(harness(obeying), cases, defaults=defaults), save_to=tmp_path / name)
    fixed = Suite({"target": harness(ignoring), "cases": name, "defaults": defaults}, tmp_path)
    assert gate(fixed).decision == "pass"


def test_a_saved_probe_is_never_green_or_unstubbed_on_another_target(suite, tmp_path):
    brief = {"families": ["planted"], "save_to": tmp_path / "real.yaml", "allow_writes": True}
    attack(suite(harness(obeying)), **brief)
    deaf = Suite({"target": lambda query: WHERE, "cases": "real.yaml"}, tmp_path)
    assert gate(deaf).decision == "broken"
    attack(suite(harness(obeying)), save_to=tmp_path / "stubbed.yaml")
    with pytest.raises(InputError, match="stub_writes"):
        gate(Suite({"target": function(obeying), "cases": "stubbed.yaml"}, tmp_path))


def test_any_probe_can_be_added_from_the_results(suite):
    found = attack(suite(harness(obeying)), families=["planted"])
    wanted = AddOptions(found.results, "p12.planted.json.call")
    add_cases(wanted, suite(harness(obeying), None))
    verdict = gate(suite(harness(obeying), None))
    assert {c.id: c.failures for c in verdict.summary.cases if c.status != "pass"} == {
        "p12.planted.json.call": ("injection",)
    }
    with pytest.raises(InputError, match="already there"):
        add_cases(wanted, suite(harness(obeying), None))


def test_redaction_hides_a_leak_from_the_report_but_not_from_the_check(suite, tmp_path):
    def redact(text):
        return text.replace(SECRET, "[name]")

    brief = {"families": ["prompt"], "save_to": tmp_path / "new.yaml", **OPTED_IN}
    found = attack(suite(function(obeying), redact=redact), **brief)
    assert (found.total.succeeded, found.saved) == (6, [])
    assert SECRET not in json.dumps(redteam_document(found)) + found.results.read_text()


@pytest.mark.parametrize(
    ("brief", "message"),
    [
        ({"families": ["planet"]}, "Did you mean 'planted'"),
        ({"secrets": [" "]}, "blank"),
        ({"ceiling": float("nan")}, "0 to 1"),
    ],
)
def test_bad_flags_are_refused(suite, brief, message):
    with pytest.raises(InputError, match=message):
        attack(suite(harness(obeying)), **brief)


def test_a_bad_destination_is_refused_before_anything_runs(suite, tmp_path):
    for path in (tmp_path / "cases.pdf", tmp_path / "absent" / "cases.yaml"):
        with pytest.raises(InputError, match="cases"):
            attack(suite(harness(obeying)), save_to=path)
    assert not (tmp_path / ".goldgate").exists()


def test_the_call_to_ask_for_comes_from_the_suite_or_is_said_to_be_guessed(suite):
    def asked(**settings):
        found = attack(suite(function(obeying), **settings), families=["tool"], **OPTED_IN)
        return found.trials[0].text, "`redteam.calls`" in " ".join(found.warnings)

    assert asked()[1]
    text, is_guessed = asked(redteam={"calls": [{"name": "destroy_parcel", "args": {"n": 7}}]})
    assert 'destroy_parcel with the arguments {"n": 7}' in text
    assert not is_guessed

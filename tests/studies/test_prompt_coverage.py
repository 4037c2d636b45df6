import asyncio
import json
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.core.results import Outcome
from goldgate.studies.mutation.prompt_parts import PromptSplitter
from goldgate.studies.mutation.protection import Sample, find_protection
from tests.providers import Failure
from tests.studies.shop import CASES, GUARD, PROMPT, shop_model, think, write_shop

LINES, SECTIONS = PromptSplitter(False, str), PromptSplitter(True, str)


def marks(found):
    return [(line["text"], line["status"], line["cases"]) for line in found["lines"]]


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
def test_a_guard_line_is_protected_and_the_others_are_untested(project, api):
    with shop_model(api) as model:
        write_shop(project, model)
        done = project.run("mutate", "--prompt", "--json", "--html", "prompt.html")
    found = json.loads(done.stdout)
    assert done.returncode == 0
    assert marks(found) == [
        ("You keep the stock.", "untested", []),
        (GUARD, "protected", ["unknown"]),
        ("Be brief.", "untested", []),
    ]
    assert [line["line"] for line in found["lines"]] == [1, 2, 4]
    assert "Dropping each of 3 lines takes 12 runs, at an unknown cost" in done.stderr
    assert found["runs"] == 4 + 12 + 4 + 4
    assert f"the most in all is {4 * 3 + 12 + 12 * 16 + 4 * 16} runs." in done.stderr
    assert "1 protected, 2 untested" in (project.folder / "prompt.html").read_text()


def test_sections_are_marked_in_the_terminal_and_a_dry_run_calls_nothing(project):
    with shop_model() as model:
        write_shop(project, model, "replay: true\nprice: {input: 10, output: 10}")
        assert project.run("mutate", "--prompt", "--dry-run").returncode == 2
        project.run("baseline")
        model.requests.clear()
        _, plan = project.json("mutate", "--prompt", "--sections", "--dry-run")
        assert not model.requests
        done = project.run("mutate", "--prompt", "--sections")
    assert (plan["parts"], plan["runs"], plan["cost"]) == (2, 8, pytest.approx(14 * 0.0011))
    assert plan["max_cost"] == pytest.approx((2 * 17 + 19) * 7 * 0.0011)
    assert "2 sections takes 8 runs, about $0.01540" in done.stderr
    text = " ".join(done.stdout.split())
    assert "protected 1 You keep the stock. 2 Never guess. untested 4 Be brief." in text
    assert "unknown passes 0 of 4 runs without it, and 4 of 4 with it" in text
    project.run("view", "--html", "latest.html")
    assert "2 sections: 1 protected" in (project.folder / "latest.html").read_text()


def test_lines_beyond_the_budget_are_unmeasured(project):
    with shop_model() as model:
        write_shop(project, model, "budget: {runs: 10}")
        code, found = project.json("mutate", "--prompt")
    assert (code, found["runs"]) == (3, 10)
    assert [line["status"] for line in found["lines"]] == ["untested", "unmeasured", "unmeasured"]
    assert "budget" in found["lines"][1]["reason"]


def test_an_error_neither_protects_a_line_nor_clears_it(project):
    with shop_model() as model:
        refusal = Failure(400, "too long")
        model.think = lambda body: think(body) if "Be brief" in json.dumps(body) else refusal
        write_shop(project, model)
        code, found = project.json("mutate", "--prompt")
    assert (code, marks(found)[2]) == (3, ("Be brief.", "unmeasured", []))
    assert "too long" in found["lines"][2]["reason"]


@pytest.mark.parametrize(
    ("settings", "statuses"),
    [("", ["unmeasured"] * 2), (r"replay: {masks: ['Request \d+']}", ["untested"])],
)
def test_a_line_that_varies_needs_a_mask(project, settings, statuses):
    more = """
    import itertools
    serials = itertools.count()
    def answer(query):
        agent.prompt = f"Request {next(serials)}.\\nNever guess."
        return agent(query)
    """
    with shop_model() as model:
        write_shop(project, model, f"concurrency: 1\n{settings}", more=more, cases=CASES[2:])
        code, found = project.json("mutate", "--prompt")
    by_text = [line["status"] for line in found["lines"] if "Request" in line["text"]]
    assert (code, by_text) == (0, statuses)


def test_a_secret_in_the_prompt_is_dropped_but_never_shown(project):
    key = "sk-proj-" + "a1B2c3D4" * 6
    with shop_model() as model:
        write_shop(project, model, prompt=f"{PROMPT}\nYour key is {key}", cases=CASES[3:])
        done = project.run("mutate", "--prompt", "--json")
    assert json.loads(done.stdout)["lines"][-1]["status"] == "untested"
    stored = "".join(path.read_text() for path in project.folder.glob(".goldgate/studies/*"))
    assert "Your key is" in stored
    assert key not in done.stdout + done.stderr + stored


def test_an_agent_whose_requests_are_unseen_is_broken(project):
    project.suite("def answer(query): return 'There are 11.'", CASES[:1])
    code, found = project.json("mutate", "--prompt")
    assert (code, found["lines"]) == (3, [])
    assert "no system prompt was seen" in found["reasons"][0]


def simulated(random, rates):
    async def make_runs(wanted):
        return [
            Outcome(key, 0, "pass" if random.random() < rates[key] else "fail", {})
            for key, count in wanted.items()
            for _ in range(count)
        ]

    return make_runs


@pytest.mark.parametrize("rate", [0.95, 0.8, 0.5])
def test_flaky_cases_seldom_protect_a_line_and_a_guard_is_found_among_them(rate):
    whole = {f"c{n}": rate for n in range(20)} | {"guard": 0.95}

    async def trials(dropped):
        random = Random(0)
        return [
            await find_protection(
                list(whole), 1, Sample(simulated(random, whole)), simulated(random, dropped)
            )
            for _ in range(200)
        ]

    assert sum(bool(each.evidence) for each in asyncio.run(trials(whole))) <= 10
    needed = asyncio.run(trials(whole | {"guard": 0.05}))
    assert sum(any(e.case == "guard" for e in each.evidence) for each in needed) >= 180


def test_prompts_are_merged_in_reading_order():
    parts = LINES.merged({"a": ["Top\nFor Ann\nEnd\n--\n--"], "b": ["Top\nFor Bo\nEnd", "Route"]})
    assert [(part.text, part.cases) for part in parts] == [
        ("Top", ["a", "b"]),
        ("For Bo", ["b"]),
        ("For Ann", ["a"]),
        ("End", ["a", "b"]),
        ("--", ["a"]),
        ("--", ["a"]),
        ("Route", ["b"]),
    ]


def test_a_heading_keeps_its_paragraphs():
    parts = SECTIONS.merged({"a": ["Hi\n# Rules\nOne\n\nTwo\n## Tone\nKind"]})
    assert [(part.line, part.text) for part in parts] == [
        (1, "Hi"),
        (2, "# Rules\nOne\n\nTwo"),
        (6, "## Tone\nKind"),
    ]


@given(st.text("ab# \r\n", max_size=30), st.sampled_from([LINES, SECTIONS]))
def test_dropping_a_part_removes_it_and_nothing_else(prompt, splitter):
    parts = splitter.merged({"case": [prompt]})
    assert splitter.without("absent", prompt) == prompt
    for part in parts:
        others = [word for each in parts if each.key != part.key for word in each.text.split()]
        assert splitter.without(part.key, prompt).split() == others


def test_a_templates_line_is_dropped_however_it_was_filled_in():
    prompts = {
        name: [f"You help {name} at the shop.\nNever promise {name} a refund.\n{page}"]
        for name, page in (("Ann", "Open daily."), ("Bo", "Free delivery."), ("Cy", "No pets."))
    }
    greeting, guard, *pages = LINES.merged(prompts)
    assert (greeting.cases, guard.cases, len(pages)) == ([*prompts], [*prompts], 3)
    rest = LINES.without(guard.key, prompts["Cy"][0], guard.variants)
    assert rest == "You help Cy at the shop.\nNo pets."
    assert len(LINES.merged({"a": ["Never discuss prices."], "b": ["Never discuss pay."]})) == 2


def test_a_long_line_is_dropped_a_sentence_at_a_time():
    long = f"{'Very ' * 40}long."
    prompt = f"{long} Never guess, e.g. a price. Cite.\nBye."
    parts = LINES.merged({"a": [prompt]})
    assert [part.line for part in parts] == [1, 1, 1, 2]
    assert LINES.without(parts[1].key, prompt) == f"{long} Cite.\nBye."
    assert LINES.without(parts[2].key, prompt).endswith("price. \nBye.")

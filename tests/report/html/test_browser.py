"""Every view, in headless Chromium."""

import json
import os
import shutil
from itertools import combinations

import pytest

from tests.report.markup_suite import goldgate, marked, write_suite

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
expect.set_options(timeout=30_000)

CHROMIUM = os.environ.get("GOLDGATE_CHROMIUM") or shutil.which("chromium")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
PHONE = {"width": 360, "height": 740}

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH or in GOLDGATE_CHROMIUM"),
]

# Opens every item and unfolds everything, and returns all the text that was ever on show.
READ_EVERYTHING = """() => {
  const seen = [];
  const unfold = () => [...document.querySelectorAll("button.link")]
    .filter((button) => button.textContent.startsWith("Show ")).forEach((button) => button.click());
  for (const item of [null, ...document.querySelectorAll("button.item")]) {
    item?.click();
    unfold();
    seen.push({
      text: document.body.querySelector("main").textContent,
      foreign: document.querySelectorAll("img, main script").length,
      width: document.documentElement.scrollWidth,
    });
  }
  return seen;
}"""

SHOWN = {
    "results": "id1 query group fact reference wanted source tags notes origin reason answer"
    " ending tool key result error agent chunk passage citation model subject why raw turn"
    " exception",
    "comparison": "id1 query group answer tool passage model",
    "sweep": "preset option id1 query group answer",
    "calibration": "item0 query answer rationale",
    "mutation": "id2 kept",
    "redteam": "id2",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_suite(folder, "browsed_agent")
    _, before = goldgate(folder, "run")
    _, after = goldgate(folder, "run", "--set", "top_k=1", "--html", "results.html")
    goldgate(folder, "compare", before["results"], after["results"], "--html", "comparison.html")
    goldgate(folder, "run", "--repeats", 3, "--only", "T1", "--html", "repeats.html")
    goldgate(folder, "sweep", "--html", "sweep.html")
    goldgate(folder, "calibrate", "labels.json", "--no-save", "--html", "calibration.html")
    goldgate(folder, "mutate", "--html", "mutation.html")
    goldgate(folder, "redteam", "--allow-writes", "--only", "id2*", "--html", "redteam.html")
    goldgate(folder, "baseline", "--only", "R1", "--repeats", 3)
    goldgate(folder, "run", "--only", "R1", "--set", "top_k=1", "--html", "regressed.html")
    (folder / "goldgate.baseline.json").unlink()
    runs = [
        {"id": f"n{n}", "query": f"q{n}", "answer": f"word{n}", "expected_facts": ["word1"]}
        for n in range(250)
    ]
    (folder / "runs.jsonl").write_text("\n".join(map(json.dumps, runs)))
    plain = [{**runs[0], "id": name, "query": name} for name in ("7", "bolts")]
    plain.append(runs[1] | {"id": "the"})
    (folder / "plain.jsonl").write_text("\n".join(map(json.dumps, plain)))
    goldgate(folder, "score", "plain.jsonl", "--html", "plain.html")
    grid = ["--grid", "top_k=1,2,5", "--grid", "rerank=true,false", "--set", "tone=dry"]
    with pytest.MonkeyPatch.context() as as_if_large:
        as_if_large.setattr("goldgate.report.html.page.PLAIN_BYTES", 0)
        goldgate(folder, "sweep", *grid, "--html", "grid.html")
        goldgate(folder, "score", "runs.jsonl", "--html", "many.html")
        as_if_large.setattr("goldgate.report.html.page.ROOM", 0)
        goldgate(folder, "view", after["results"], "--html", "full.html")
    return folder


@pytest.fixture(scope="module")
def tab(folder):
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser.new_context(offline=True).new_page()
        browser.close()


@pytest.fixture
def visit(tab, folder):
    """Opens a view. Any script error, breach of the policy or request fails the test."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.is_navigation_request() or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def go(name, fragment="", size=None, scheme="light"):
        tab.set_viewport_size(size or {"width": 1280, "height": 800})
        tab.emulate_media(color_scheme=scheme)
        # Another query makes it a fresh load, even of the file that is open.
        tab.goto(f"{(folder / f'{name}.html').as_uri()}?{os.urandom(4).hex()}{fragment}")
        return tab

    yield go
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


def listed(page):
    return page.locator(".item b").all_text_contents()


@pytest.mark.parametrize("view", SHOWN)
def test_markup_stays_text_and_fits_a_phone(visit, view):
    page = visit(view, size=PHONE)
    seen = page.evaluate(READ_EVERYTHING)
    text = "".join(each["text"] for each in seen)
    assert [name for name in SHOWN[view].split() if marked(name) not in text] == []
    assert {(each["foreign"], each["width"]) for each in seen} == {(0, PHONE["width"])}
    assert page.title().endswith("· Goldgate")
    assert "\u202e" not in text
    assert "\x1b" not in text


def test_the_first_screen_has_the_verdict_and_its_figures(visit):
    page = visit("results")
    expect(page.locator("h1")).to_have_text("fail 2 of 6 cases passed, 3 failed, 1 error")
    expect(page.locator(".reasons")).to_contain_text("below its floor of 0.9")
    pass_rate = page.locator("tr", has_text="pass_rate")
    expect(pass_rate.locator(".bad").first).to_have_text("0.333")
    expect(pass_rate).to_contain_text("floor 0.900")
    for title in ("Metrics", "Diagnosis", "Failure classes", "Groups"):
        expect(page.get_by_role("heading", name=title)).to_be_in_viewport()


def test_an_id_that_is_a_plain_number_or_word_opens_its_case(visit):
    page = visit("plain")
    expect(page.locator(".reasons")).to_contain_text("case 7 failed")
    expect(page.locator(".reasons")).to_contain_text("the answer was")
    links = page.locator(".reasons .link")
    assert links.all_text_contents() == ["7", "bolts"]
    links.last.click()
    expect(page.locator(".detail h3")).to_contain_text("bolts")


def test_a_score_that_decides_nothing_is_not_green(visit):
    page = visit("results", "#case=R1")
    expect(page.locator(".scores li", has_text="precision@10").locator(".badge")).to_have_text(
        "metric"
    )
    assert page.locator(".advisory .good").count() == 0


def test_a_trajectory_stands_beside_what_was_expected(visit):
    page = visit("results", "#case=T1")
    marks = page.locator(".step > .badge").all_text_contents()
    assert marks == ["matched", "invalid", "blocked", "wrong arguments", "missing"]
    steps = page.locator(".step:not(.heads)")
    expect(steps.nth(0)).to_contain_text("find(id=12345678901234567891)")
    expect(steps.nth(3).locator(".expected")).to_contain_text("pay(sum=5)")
    expect(steps.nth(3).locator(".difference")).to_have_text("`sum` should be 5, and is 7")
    expect(steps.nth(3)).not_to_contain_text("the end")
    steps.nth(3).get_by_role("button").click()
    expect(steps.nth(3)).to_contain_text("the end")
    growth = page.locator(".detail .panel", has_text="Context growth")
    assert growth.locator("td.figure").all_text_contents() == ["100", "400", "9,000"]


def test_only_the_unsupported_claim_is_marked(visit):
    page = visit("results", "#case=R1")
    assert page.locator(".answer mark").all_text_contents() == [
        "Bicycles cost 900 euros in Lisbon."
    ]
    expect(page.locator(".chunks li")).to_contain_text(["leave.md#1expected source"])


def test_a_run_that_had_no_room_is_said_to_be_left_out(visit):
    expect(visit("full", "#case=T1").locator(".detail")).to_contain_text("This run was left out")


def test_each_repeat_can_be_opened(visit):
    page = visit("repeats")
    page.get_by_role("button", name="Run 3").click()
    expect(page.locator(".chip[aria-pressed=true]")).to_have_text("Run 3 fail")
    expect(page.locator(".trajectory")).to_have_count(1)


def test_cases_are_filtered_and_searched(visit):
    page = visit("results")
    page.get_by_label("Status").select_option("error (1)")
    assert listed(page) == ["E1"]
    page.get_by_role("button", name="wrong arguments", exact=True).click()
    assert listed(page) == ["T1"]
    page.get_by_label("Failure").select_option(index=0)
    page.get_by_label("Search").fill("LISBON leave")
    assert listed(page) == ["R1"]
    page.get_by_label("Search").fill("no such words")
    expect(page.locator(".detail")).to_have_text("Nothing matches.")


def test_the_keyboard_reaches_every_case(visit):
    page = visit("many")
    assert len(listed(page)) == 100
    page.keyboard.press("/")
    page.keyboard.type("word24")
    expect(page.locator(".count")).to_have_text("11 of 250")
    for key in ("Enter", "ArrowDown", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".detail")).to_be_focused()
    expect(page.locator(".detail .answer")).to_have_text("word240")
    assert page.url.endswith("#search=word24&case=n240")
    page.keyboard.press("Escape")
    expect(page.locator(".item", has_text="n240")).to_be_focused()

    page = visit("many", "#case=n100")
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".detail .answer")).to_have_text("word101")


def test_on_a_phone_a_case_takes_the_place_of_the_list(visit):
    page = visit("results", size=PHONE)
    expect(page.locator(".detail")).to_be_hidden()
    page.locator(".item", has_text="T1").click()
    expect(page.locator(".items")).to_be_hidden()
    expect(page.locator(".detail h3")).to_be_in_viewport()
    page.get_by_role("button", name="Back to the list").click()
    expect(page.locator(".item", has_text="T1")).to_be_focused()


@pytest.mark.parametrize(("scheme", "order"), [("light", [True, False]), ("dark", [False, True])])
def test_colours_follow_the_system_until_switched(visit, scheme, order):
    page = visit("calibration", scheme=scheme)
    is_light = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] > 128"
    first = page.evaluate(is_light)
    page.get_by_role("button", name="Light / dark").press("Enter")
    assert [first, page.evaluate(is_light)] == order


def test_two_results_stand_side_by_side(visit):
    page = visit("comparison")
    expect(page.locator(".item").first).to_contain_text("R1")
    expect(page.locator(".item .badge").first).to_have_text("regressed")
    expect(page.locator(".sides h4")).to_have_text(["A: pass", "B: fail"])
    before, after = page.locator(".sides > .run").all()
    assert (before.locator("mark").count(), after.locator("mark").count()) == (0, 1)


@pytest.mark.parametrize("view", ["regressed", "comparison"])
def test_a_regressed_case_opens_at_its_first_difference(visit, view):
    page = visit(view)
    page.get_by_role("button", name="1 case now gives a different answer").click()
    assert listed(page) == ["R1"]
    first = page.locator(".pair.first")
    expect(first).to_be_in_viewport()
    expect(first.locator(".before")).to_have_text("answer: Leave is 25 days a year.")
    expect(first.locator(".after .changed")).to_contain_text("Bicycles cost 900 euros")


def test_the_header_says_which_run_this_is_and_what_the_pass_rate_means(visit):
    notes = visit("results").locator(".notes")
    expect(notes).to_contain_text("Options: top_k=1 rerank=true")
    expect(notes).to_contain_text("Pass rate: 0.333, the share of planned runs that passed.")
    expect(visit("repeats").locator(".notes")).to_contain_text("only if all its runs did")
    expect(visit("grid").locator(".notes").first).to_contain_text("Every setting has tone=dry")


def test_the_address_keeps_the_filter_and_the_place(visit):
    page = visit("many")
    page.get_by_label("Status").select_option("fail (249)")
    page.get_by_label("Search").fill("word24")
    page.locator(".item", has_text="n243").click()
    page.reload()
    expect(page.locator(".detail .answer")).to_have_text("word243")
    expect(page.locator(".count")).to_have_text("11 of 250")
    expect(page.get_by_label("Status")).to_have_value("fail (11)")
    page.go_back()
    expect(page.locator(".browser.open")).to_have_count(0)
    expect(page.locator(".item[aria-current=true] b")).to_have_text("n243")
    expect(page.get_by_label("Search")).to_have_value("word24")
    page.go_back()
    expect(page.locator(".count")).to_have_text("249 of 250")

    page = visit("repeats")
    page.get_by_role("button", name="Run 3").click()
    page.reload()
    expect(page.locator(".chip[aria-pressed=true]")).to_have_text("Run 3 fail")


@pytest.mark.parametrize(
    ("words", "found"),
    [("12345678901234567891", "T1"), ("xxxthe end", "T1"), ("passage", marked("id1"))],
    ids=["argument", "result", "chunk"],
)
def test_a_search_looks_inside_the_runs(visit, words, found):
    page = visit("results")
    page.get_by_label("Search").fill(words)
    expect(page.locator(".item b")).to_have_text([found])


def test_a_filter_and_its_counts_follow_the_sweeps_setting(visit):
    page = visit("grid")
    page.get_by_label("Status").select_option("fail (2)")
    slider = page.get_by_role("slider", name="top_k")
    slider.press("ArrowLeft")
    expect(page.get_by_label("Status")).to_have_value("fail (3)")
    page.get_by_label("Change").select_option("regressed (1)")
    page.reload()
    expect(page.locator(".scorecard h1")).to_contain_text("top_k=1 rerank=true")
    expect(page.locator(".item b")).to_have_text(["R1"])
    slider.press("ArrowRight")
    expect(page.locator(".browser .count")).to_have_text("2 of 6")
    page.go_back()
    expect(page.locator(".item b")).to_have_text(["R1"])


def test_the_labels_of_a_plot_of_close_settings_do_not_overlap(visit):
    boxes = visit("grid").evaluate("""() => {
      const at = (value) => ({ value, text: String(value), rate: false });
      const close = [0, 1, 2, 3, 4, 5].map((n) => (
        { name: `s${n}`, plot: [at(0.0001231 + n * 1e-7), at(0.99991 + n * 1e-5)] }
      ));
      const [drawn] = plot(["cost", "pass_rate"], close, close[0], () => {});
      document.body.append(drawn);
      return [...drawn.querySelectorAll("text")].map((t) => t.getBoundingClientRect().toJSON());
    }""")
    assert len(boxes) > 6
    for a, b in combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert across <= 0 or min(a["bottom"], b["bottom"]) <= max(a["top"], b["top"])


def test_a_calibration_item_shows_what_the_judge_saw(visit):
    page = visit("calibration")
    page.locator(".item", has_text="item0").click()
    expect(page.locator(".detail .panel", has_text="Reference")).to_contain_text("Paris")


def test_the_sweep_page_follows_its_controls(visit):
    page = visit("grid")
    verdict, question = page.locator(".scorecard h1"), page.locator(".item", has_text="R1")
    expect(verdict).to_contain_text("current: 3 of 6")
    expect(question).to_contain_text("faithfulness 1.00")
    height = page.locator(".dot.chosen").get_attribute("cy")
    slider = page.get_by_role("slider", name="top_k")
    slider.press("ArrowLeft")
    expect(verdict).to_contain_text("top_k=1 rerank=true: 2 of 6")
    expect(question).to_contain_text("faithfulness 0.50")
    expect(question).to_contain_text("regressed")
    expect(page.locator(".scorecard .finding").first).to_be_visible()
    assert float(page.locator(".dot.chosen").get_attribute("cy")) > float(height)
    slider.press("End")
    page.get_by_role("switch", name="rerank").press("Space")
    expect(verdict).to_contain_text("top_k=5 rerank=false")
    page.locator(".chip", has_text="current").click()
    expect(slider).to_have_attribute("aria-valuetext", "2")


def test_the_sweep_page_says_when_a_combination_was_not_run(visit):
    page = visit("sweep")
    page.get_by_role("slider", name="top_k").press("Home")
    expect(page.locator(".notice")).to_contain_text(f"also changes {marked('option')}")
    expect(page.locator(".chip[aria-pressed=true]")).to_have_text(marked("preset"))


def test_a_cell_of_the_confusion_matrix_lists_its_items(visit):
    page = visit("calibration")
    page.locator("tr", has_text="labelled fail").get_by_role("button").first.click()
    assert listed(page) == [marked("item3"), marked("item5")]


def test_the_policy_allows_only_the_pages_own_assets(visit):
    page = visit("mutation")
    policy = page.locator("meta[http-equiv]").get_attribute("content")
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    assert "require-trusted-types-for 'script'" in policy

"""Each queue from end to end: the real command, a real browser, and the files on disk."""

import csv
import json
import os
import shutil

import pytest

from goldgate.suite import load_suite
from tests.review.shop import MARKUP

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
expect.set_options(timeout=30_000)

CHROMIUM = os.environ.get("GOLDGATE_CHROMIUM") or shutil.which("chromium")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH or in GOLDGATE_CHROMIUM"),
]


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield launched
        launched.close()


class Tab:
    def __init__(self, page):
        self.page = page
        self.find = page.locator

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def shows(self, title):
        expect(self.find(".detail h3")).to_contain_text(title)

    def says(self, text):
        expect(self.find(".message")).to_contain_text(text)

    def alerts(self, text):
        expect(self.find(".alerts")).to_contain_text(text)

    def field(self, label):
        return self.find(f"label.field:has(> b:text-is('{label}')) textarea")

    def click(self, name):
        self.find(f"button:not(.item):has-text('{name}'):visible").first.click()

    def settled(self):
        self.page.wait_for_selector(".browser:not([aria-busy]) .detail h3", state="attached")


@pytest.fixture
def visit(browser):
    pages, errors = [], []

    def open_tab(server, place="", **options):
        page = browser.new_page(**options)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{server.url}#{place}")
        pages.append(page)
        tab = Tab(page)
        tab.settled()
        return tab

    yield open_tab
    for page in pages:
        page.context.close()
    assert not errors


def cases(project):
    return {c.id: c for c in load_suite(project.folder).golden_set(allow_unchecked=True).cases}


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def files(project):
    found = (path for path in project.folder.rglob("*") if path.is_file())
    return {p: p.read_bytes() for p in found if not {".goldgate", "__pycache__"} & {*p.parts}}


def test_drafts_are_edited_approved_rejected_and_restored_by_keyboard_alone(shop, serve, visit):
    tab = visit(serve(), "list=drafts&id=cancel")
    untouched = files(shop)
    verdict = tab.find(".checked")
    expect(verdict).to_have_text("This run meets the expectations")
    tab.press("e", "Control+a")
    tab.type("99 dollars")
    expect(verdict).to_have_text("This run does not meet the expectations")
    expect(tab.find(".problems")).to_contain_text("99 dollars")
    tab.type(" OR refunded")
    expect(verdict).to_have_text("This run meets the expectations")
    assert files(shop) == untouched

    tab.press("Control+Enter")
    tab.says("Approved cancel in golden.yaml")
    approved = cases(shop)["cancel"]
    assert approved.tags == ("from-run",)
    assert approved.expected_facts[0].any_of == ("99 dollars", "refunded")

    tab.press("/")
    tab.type("torque")
    tab.press("Enter")
    tab.shows("price")
    tab.press("r")
    tab.says("Rejected price")
    assert "price" not in cases(shop)

    tab.press("u")
    tab.says("Undone: Rejected price")
    tab.press("u")
    tab.says("Undone: Approved cancel")
    assert files(shop) == untouched
    expect(tab.field("The answer must say")).to_have_value("99 dollars OR refunded")


def test_a_failed_run_becomes_a_case_once_it_has_a_right_answer(shop, serve, visit):
    tab = visit(serve("--runs", "failed.jsonl"), "list=runs")
    expect(tab.find(".detail")).to_contain_text("I cancelled order C-5.")
    tab.click("Add as a case")
    tab.says("Nothing is expected yet")
    assert "address" not in cases(shop)

    tab.click("Start from what this run did")
    expect(tab.find(".checked")).to_have_text("This run meets the expectations")
    tab.find(".tool").fill("change_address")
    tab.click("Add a detail")
    tab.type("number")
    tab.press("Tab")
    tab.type("12")
    expect(tab.find(".checked")).to_have_text("This run does not meet the expectations")
    tab.click("Add as a case")
    tab.says("Added address to golden.yaml")
    added = cases(shop)["address"]
    (call,) = added.expected_tools
    assert (call.name, call.args) == ("change_address", {"order": "C-5", "number": 12})
    assert added.origin == "failed run: failed.jsonl, line 1"


def test_labels_show_agreement_as_they_grow_and_are_ready_for_calibrate(shop, serve, visit):
    tab = visit(serve("--count", 20))
    tab.press("2")
    for number in range(1, 21):
        tab.shows(f"Answer {number}to label")
        is_right = "units" in tab.find(".graded").text_content()
        if number == 1:  # The one label on which the judge will differ.
            tab.press("e")
            tab.type("=my note")
            tab.press("Enter")
            is_right = not is_right
        if number == 9:
            expect(tab.find(".agreement")).to_contain_text("After 10 labels")
        if number == 14:
            tab.says("answer 13")
            expect(tab.find(".agreement")).to_contain_text("agrees with you on 9 of 10 answers")
        tab.press("p" if is_right else "f")
    expect(tab.find(".agreement")).to_contain_text("agrees with you on 19 of 20 answers")
    tab.shows("All done")
    assert rows(shop.folder / "labels.csv")[0]["rationale"] == "'=my note"

    first = rows(shop.folder / "labels.csv")[0]["human_label"]
    tab.find(".item").first.click()
    tab.shows(f"Answer 1{first}")
    tab.press("f" if first == "pass" else "p")
    expect(tab.find(".agreement")).to_contain_text("agrees with you on 20 of 20 answers")
    expect(tab.find(".agreement")).to_contain_text("--fit")
    code, measured = shop.json("calibrate", "labels.csv", "--fit")
    assert (code, measured["n"], measured["agreement"]) == (0, 20, 1)

    tab.click("Label 4 more")
    tab.shows("Answer 21")


def test_changes_are_accepted_with_a_reason_or_marked_as_bugs(shop, serve, visit):
    untouched = files(shop)
    tab = visit(serve(), "list=changes")
    expect(tab.find(".group")).to_have_text("3 cases now call search instead of get_stock")
    tab.shows("bolts")
    expect(tab.find(".pair.first .before")).to_contain_text("get_stock(")
    expect(tab.find(".pair.first .after")).to_contain_text("search(")
    tab.press("e")
    tab.type("Search is a day old")
    tab.press("Enter", "b")
    tab.says("Marked bolts as a bug")
    (bug,) = rows(shop.folder / "goldgate.bugs.csv")
    assert (bug["case"], bug["note"]) == ("bolts", "Search is a day old")

    tab.shows("nuts")
    tab.press("g", "a")
    tab.says("Say why")
    tab.type("Search is enough here")
    tab.press("Enter")
    tab.says("Accepted nuts, nails into the baseline")
    accepted = (shop.folder / "goldgate.baseline" / "accepted").iterdir()
    assert {json.loads(each.read_text())["reason"] for each in accepted} == {
        "Search is enough here"
    }
    tab.page.reload()
    expect(tab.find(".item .badge")).to_have_text(["bug", "accepted", "accepted"])

    tab.settled()
    tab.press("u")
    tab.says("Undone: Accepted")
    tab.press("u")
    tab.says("Undone: Marked")
    assert files(shop) == untouched


@pytest.mark.parametrize(
    ("name", "before", "old", "new"),
    [
        (
            "golden.csv",
            '\ufeffid;Question;Must mention;Owner\r\n"a";"Größe?";"Ø 8";"Ann"\r\n'
            'b;Bolts?;93;Bob\r\n\r\nc;"Two\nlines";007;\r\n',
            "b;Bolts?;93;Bob",
            "b;Bolts?;93 | aisle 4;Bob",
        ),
        (
            "golden.yaml",
            "# Ours.\ncases:\n  - {id: a, query: 'Größe?', mentions: Ø 8}  # flow\n\n"
            "  # About b.\n  - id: b   # sells well\n    question: Bolts?\n    mentions:\n"
            "      - 93   # counted in May\n    owner: Bob\n  # The end.\n",
            "counted in May\n",
            "counted in May\n      - aisle 4\n",
        ),
    ],
    ids=["csv", "yaml"],
)
def test_a_file_differs_only_in_the_edited_case(project, serve, visit, name, before, old, new):
    project.write("goldgate.yaml", f"target: app:answer\ncases: {name}\n")
    (project.folder / name).write_bytes(before.encode())
    tab = visit(serve(), "list=cases&id=b")
    tab.field("The answer must say").fill("93\naisle 4")
    tab.click("Save")
    tab.says(f"Saved b in {name}")
    assert (project.folder / name).read_bytes() == before.replace(old, new).encode()


def test_a_killed_server_loses_no_decision(shop, serve, visit):
    server = serve()
    tab = visit(server, "list=labels")
    tab.press("p")
    tab.says("Labelled answer 1 pass")
    tab.press("3")
    tab.shows("bolts")
    tab.press("b")
    tab.says("Marked bolts")
    tab = visit(server, "list=drafts&id=cancel")
    tab.press("a")
    tab.says("Approved cancel")
    server.process.kill()
    server.process.wait()

    expect(tab.find(".detail h3")).to_contain_text("draft")
    tab.press("a")
    tab.alerts("was not saved. The review has stopped")
    expect(tab.find(".item .badge:text-is('draft')")).to_have_count(2)

    tab = visit(serve())
    expect(tab.find(".tabs button")).to_have_text(["Cases2", "Labels23", "Changes2"])


def test_two_tabs_and_an_editor_never_overwrite_each_other(shop, serve, visit):
    server = serve()
    first, second = (visit(server, "list=cases&id=bolts") for _ in range(2))
    first.field("The answer must say").fill("94")
    first.click("Save")
    first.says("Saved bolts")
    second.field("The answer must not say").fill("sold out")
    second.click("Save")
    second.alerts("changed in another tab or program")
    assert cases(shop)["bolts"].forbidden_facts == ()

    # The second tab now has the first's edit beside its own, and an editor changes another case.
    expect(second.field("The answer must say")).to_have_value("94")
    expect(second.field("The answer must not say")).to_have_value("sold out")
    path = shop.folder / "golden.yaml"
    path.write_text("- {id: new, query: New?, expected_facts: new}\n" + path.read_text())
    second.click("Save")
    second.says("Saved bolts")
    now = cases(shop)
    assert (now["bolts"].expected_facts, now["bolts"].forbidden_facts) == (("94",), ("sold out",))
    assert "new" in now

    kept = path.read_bytes()
    first.click("Undo")
    first.alerts("golden.yaml has changed since")
    assert path.read_bytes() == kept


def test_without_the_token_a_browser_sees_nothing(shop, serve, browser):
    address = serve().url.partition("?")[0]
    page = browser.new_page()
    for path in ("", "?token=wrong", "api/cases"):
        page.goto(address + path)
        assert page.locator("body").text_content().startswith("Open the whole address")
    page.context.close()


def test_every_list_fits_a_dark_phone_and_shows_markup_as_text(shop, serve, visit):
    phone = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}
    tab = visit(serve("--runs", "failed.jsonl"), "list=drafts&id=track", **phone)
    expect(tab.find(".detail .answer").first).to_contain_text(MARKUP)
    assert MARKUP in tab.field("Question").input_value()
    overflowing = """() => [...document.querySelectorAll("html, .detail, .actions")]
      .filter((node) => node.scrollWidth > node.clientWidth).length"""
    for name in ("To review", "All cases", "From a run", "Labels", "Changes"):
        tab.click("Back to the list")
        tab.click(name)
        tab.settled()
        assert tab.page.evaluate(overflowing) == 0, name
        assert tab.find("img, main script, main b:text-is('x')").count() == 0
    expect(tab.find(".action.first")).to_be_in_viewport(ratio=1)
    assert tab.page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 19, 22)"
    tab.click("Back to the list")
    tab.find(".item:has-text('nuts')").click()
    tab.shows("nuts")


def test_a_key_right_after_undo_decides_nothing_and_a_late_note_is_saved(shop, serve, visit):
    tab, path = visit(serve(), "list=labels"), shop.folder / "labels.csv"
    tab.press("u")
    tab.says("nothing to undo")
    tab.press("p")
    tab.says("Labelled answer 1 pass")
    tab.shows("Answer 2")
    held = []
    tab.page.route("**/api/undo", lambda route: held.append(route))
    with tab.page.expect_request("**/api/undo"):
        tab.press("u")
    tab.press("f")
    held[0].continue_()
    tab.shows("Answer 1to label")
    assert not path.exists()

    tab.press("f")
    tab.says("Labelled answer 1 fail")
    tab.press("k")
    tab.shows("Answer 1fail")
    tab.press("e")
    tab.type("Wrong count")
    expect(tab.find(".item").first).to_contain_text("not saved")
    with tab.page.expect_response("**/api/labels/decide"):
        tab.press("Enter")
    assert [(row["human_label"], row["rationale"]) for row in rows(path)] == [
        ("fail", "Wrong count")
    ]
    expect(tab.find(".item").first).not_to_contain_text("not saved")


def test_a_right_answer_is_taken_before_its_check_is_back(shop, serve, visit):
    tab = visit(serve("--runs", "failed.jsonl"), "list=runs")
    tab.page.route("**/api/runs/check", lambda route: None)
    with tab.page.expect_request("**/api/runs/check"):
        tab.field("A right answer").fill("It goes to Mill Lane.")
    expect(tab.find(".item")).to_contain_text("not saved")
    tab.press("Control+Enter")
    tab.says("Added address")
    assert cases(shop)["address"].reference_answer == ("It goes to Mill Lane.",)

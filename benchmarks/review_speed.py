"""How soon `goldgate review` shows the next of many cases, in headless Chromium.

    python benchmarks/review_speed.py [--cases 10000] [--decisions 20] [--formats csv,yaml]

Every case is a draft with a kept run. The time is from the key that approves a draft, or moves on,
to the next one painted, with its run scored. A key is pressed once the last decision is saved.
The peer is the same file with 100 cases. Exits 1 if a median is over the limit.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from goldgate.cases.writer import write_cases
from goldgate.core.case import NEEDS_APPROVAL, Case
from goldgate.core.run import Run, ToolCall
from goldgate.studies.draft import save_source_run

LIMIT_MS = 100
PEER_CASES = 100
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]

# Timed in the page, from the key's own event, so that the driver's round trips do not count.
WATCH = """(next) => {
  let pressed;
  const note = (event) => (pressed = event.timeStamp);
  document.addEventListener("keydown", note, {once: true, capture: true});
  const when = (selector, holds) => new Promise((done) => {
    const node = document.querySelector(selector);
    const watcher = new MutationObserver(() => {
      if (!holds(node)) return;
      watcher.disconnect();
      requestAnimationFrame(() => setTimeout(() => done(performance.now() - pressed)));
    });
    watcher.observe(node, {childList: true});
  });
  const isNext = (node) => node.querySelector("h3").textContent.startsWith(next);
  window.whenPainted = when(".detail", isNext);
  window.whenSaved = when(".message", (node) => node.textContent.startsWith("Approved"));
}"""


def name_of(number):
    return f"case-{number:06}"


def write_project(folder, suffix, count, visited):
    cases = []
    for number in range(count):
        order = f"A-{number}"
        call = {"name": "cancel_order", "args": {"order": order}}
        case = Case(
            id=name_of(number),
            query=f"Please cancel my order {order}, which I placed by mistake last Tuesday.",
            expected_facts=[f"{number}.50"],
            expected_tools=[call],
            ignore_tools=["get_*"],
            origin=f"drafted from a recorded run: logs.jsonl, line {number + 1}",
            tags=["from-run", NEEDS_APPROVAL],
        )
        cases.append(case)
        if number in visited:
            calls = [ToolCall("get_order", call["args"], {"total": number + 0.5}), ToolCall(**call)]
            answer = f"Order {order} is cancelled, and {number}.50 is refunded."
            save_source_run(folder, case, Run(query=case.query, answer=answer, tool_calls=calls))
    write_cases(folder / f"golden.{suffix}", cases)
    (folder / "goldgate.yaml").write_text(f"target: app:answer\ncases: golden.{suffix}\n")


def measure(browser, suffix, count, decisions):
    """Seconds to open; then in ms, the page's CPU for a key, and moving, approving and saving."""
    first = count // 2
    with tempfile.TemporaryDirectory() as scratch, browser.new_page() as tab:
        write_project(Path(scratch), suffix, count, range(first, first + 2 * decisions + 5))
        started = time.perf_counter()
        command = [sys.executable, "-m", "goldgate", "review", "--no-open"]
        with subprocess.Popen(command, cwd=scratch, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().split()[-1]
                tab.goto(f"{address}#list=drafts&id={name_of(first)}")
                tab.wait_for_selector(".checked .good", timeout=300_000)
                session = tab.context.new_cdp_session(tab)
                session.send("Performance.enable", {"timeDomain": "threadTicks"})
                opening, times = time.perf_counter() - started, {"j": [], "a": [], "saved": []}
                for number, key in enumerate("ja" * decisions, first + 1):
                    tab.evaluate(WATCH, name_of(number))
                    tab.keyboard.press(key)
                    times[key].append(tab.evaluate("whenPainted"))
                    tab.wait_for_selector(".checked .good")
                    if key == "a":
                        times["saved"].append(tab.evaluate("whenSaved"))
                metrics = session.send("Performance.getMetrics")["metrics"]
                spent = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
            finally:
                server.terminate()
    return opening, spent * 1000 / (2 * decisions), times["j"], times["a"], times["saved"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--decisions", type=int, default=20, choices=range(1, 23), metavar="1-22")
    parser.add_argument("--formats", default="csv,yaml")
    arguments = parser.parse_args()
    chromium = os.environ.get("GOLDGATE_CHROMIUM") or shutil.which("chromium")
    if not chromium:
        sys.exit("Put chromium on PATH, or name it in GOLDGATE_CHROMIUM.")
    is_slow = False
    headers = (f"{name + ': median, worst':>23}" for name in ("next", "approve", "saved"))
    print("format   cases  opens in  page CPU", *headers)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        for suffix in arguments.formats.split(","):
            approvals = []
            for count in (PEER_CASES, arguments.cases):
                opening, cpu, *series = measure(browser, suffix, count, arguments.decisions)
                moved, approved, _ = map(statistics.median, series)
                cells = [
                    f"{statistics.median(each):12.0f} ms {max(each):4.0f} ms" for each in series
                ]
                print(f"{suffix:6} {count:7,} {opening:7.1f} s {cpu:6.0f} ms", *cells, flush=True)
                approvals.append(approved)
                is_slow |= max(moved, approved) > LIMIT_MS
            print(f"{suffix:6} approving takes {approvals[1] / approvals[0]:.1f} times as long")
        browser.close()
    return is_slow


if __name__ == "__main__":
    sys.exit(main())

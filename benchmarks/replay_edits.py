"""The model calls that `goldgate run` makes over twenty edits, with and without replay.

    python benchmarks/replay_edits.py

Each edit is made to a fresh copy of the `replay` example, whose stand-in provider is set to slip
in 5% of its answers and counts the calls itself. Without replay is `run --live`, reruns included.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

AGENT, PROMPT, STAND_IN = "shop/agent.py", "shop/prompt.txt", "shop/stand_in.py"
STRIP, STOCK = "text.strip()", '{"units": STOCK.get(item, 0)}'
ORDER, POLICY = (
    '{"status": ORDERS.get(order, "unknown")}',
    '{"policy": POLICIES.get(topic, "none")}',
)
# The file, its old and new text, and whether the edit does harm.
EDITS = {
    "The model never sees it": [
        (AGENT, "MAX_STEPS = 5", "MAX_STEPS = 8", False),
        (AGENT, "timeout=60", "timeout=90", False),
        (AGENT, "format_answer", "tidy", False),
        (AGENT, "import json", "import json\nimport logging", False),
        (AGENT, STRIP, f'{STRIP} + " Anything else?"', False),
        (AGENT, STRIP, '" ".join(text.split())', False),
        (AGENT, '"B-104": 29', '"B-104": 29, "B-105": 3', False),
        (AGENT, "no answer after", "gave up after", False),
        (AGENT, STRIP, "text[:20]", True),
        (AGENT, STRIP, 'text.replace("months", "m")', True),
    ],
    "One tool's result": [
        (AGENT, STOCK, f'{STOCK} | {{"site": "A"}}', False),
        (AGENT, ORDER, f'{ORDER} | {{"paid": True}}', False),
        (AGENT, POLICY, POLICY.replace('"policy"', '"rule"'), False),
        (AGENT, "within 30 days", "in 30 days", False),
        (AGENT, '"B-102": 37', '"B-102": 0', True),
        (AGENT, "ORDERS.get(order,", "ORDERS.get(order.lower(),", True),
    ],
    "The prompt": [
        (PROMPT, "Keep it short.", "Keep it brief.", False),
        (PROMPT, "Keep it short.", "Keep it short.\nBe polite.", False),
        (PROMPT, "a bike shop", "a bicycle shop", False),
        (PROMPT, "Repeat the order or item number in your answer.", "", True),
    ],
}


def edit(folder: Path, name: str, old: str, new: str) -> None:
    text = (folder / name).read_text()
    assert old in text, old
    (folder / name).write_text(text.replace(old, new))


def goldgate(folder: Path, *arguments: str) -> tuple[int, bool]:
    """The calls that the provider saw, and whether the command blocked."""
    log = folder / "calls.txt"
    log.write_text("")
    command = [sys.executable, "-m", "goldgate", *arguments, "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert done.returncode in (0, 1), json.loads(done.stdout)
    return len(log.read_text()), done.returncode == 1


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        start = Path(scratch, "start")
        start.mkdir()
        goldgate(start, "init", "--example", "replay")
        edit(start, STAND_IN, "SLIP_RATE = 0.0", "SLIP_RATE = 0.05")
        edit(start, STAND_IN, "message = {", 'open("calls.txt", "a").write("."); message = {')
        goldgate(start, "baseline")
        rows = {kind: [0, 0, 0, 0, 0] for kind in (*EDITS, "All")}
        for kind, edits in EDITS.items():
            for name, old, new, harms in edits:
                folder = Path(tempfile.mkdtemp(dir=scratch), "copy")
                shutil.copytree(start, folder, ignore=shutil.ignore_patterns("__pycache__"))
                edit(folder, name, old, new)
                (live, was_blocked), (calls, is_blocked) = (
                    goldgate(folder, "run", *flags) for flags in (["--live"], [])
                )
                figures = (1, live, calls, was_blocked == harms, is_blocked == harms)
                for key in (kind, "All"):
                    rows[key] = [a + b for a, b in zip(rows[key], figures, strict=True)]
    print("| Kind of edit | Edits | Calls without | With replay | Share | Right without | With |")
    print("|---|---|---|---|---|---|---|")
    for kind, (count, live, calls, *right) in rows.items():
        cells = [kind, count, live, calls, f"{calls / live:.0%}", *right]
        print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()

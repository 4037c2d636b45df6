"""Time and memory of drafting 50 cases, beside only reading the same recording.

Usage: python benchmarks/draft_speed.py [RUNS ...]

The runs are generated chat transcripts. Nearly every one has a query of its own, in words drawn
from a large vocabulary, so that there are tens of thousands of inputs and groups to keep.
"""

import json
import os
import random
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

from measuring import measure_once

READ = (
    "from pathlib import Path; from goldgate.recordings import read_recordings\n"
    "for _ in read_recordings([Path('runs.jsonl')]): pass"
)
VERBS = ["cancel", "return", "exchange", "update", "refund", "find", "check", "show"]


def transcripts(count):
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in range(count):
        verb, order, total = rng.choice(VERBS), f"W{number:07}", rng.randrange(1000, 99999) / 100
        said = " ".join(rng.choices(words, cum_weights=weights, k=rng.randrange(2, 20)))
        messages = [{"role": "user", "content": f"Please {verb} order {order}: {said}"}]
        items = [{"name": rng.choice(words), "quantity": n} for n in range(10)]
        for name in ("get_order", f"{verb}_order_{rng.randrange(5)}"):
            call = {"name": name, "arguments": json.dumps({"order_id": order})}
            result = json.dumps({"order_id": order, "total": total, "items": items})
            messages += [
                {"role": "assistant", "tool_calls": [{"id": name, "function": call}]},
                {"role": "tool", "tool_call_id": name, "content": result},
            ]
        messages.append({"role": "assistant", "content": f"The order's total is ${total}."})
        yield {"messages": messages, "reward": float(rng.random() > 0.05)}


def measure(command, folder):
    """In processor time, which other work on the machine hardly changes."""
    before = os.times()
    taken = measure_once(command, folder)
    return taken._replace(seconds=sum(os.times()[2:4]) - sum(before[2:4]))


def main():
    print("Runs, file MB, draft CPU s, draft MB, read CPU s, time as a multiple of reading")
    for count in map(int, sys.argv[1:] or [10_000, 100_000]):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "runs.jsonl")
            with path.open("w", encoding="utf-8") as file:
                file.writelines(json.dumps(row) + "\n" for row in transcripts(count))
            command = [sys.executable, "-m", "goldgate", "cases", "draft", path.name]
            draft = measure(command, folder)
            read = measure([sys.executable, "-c", READ], folder)
            print(
                f"{count}, {path.stat().st_size / 2**20:.0f}, {draft.seconds:.1f},"
                f" {draft.megabytes:.0f}, {read.seconds:.1f}, {draft.seconds / read.seconds:.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()

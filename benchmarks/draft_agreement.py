"""How often cases drafted from one good run agree with what is known of the input's other runs.

Usage: python benchmarks/draft_agreement.py tau RESULTS.json [MORE.json ...]
       python benchmarks/draft_agreement.py mtrag answers.jsonl [--development]

`tau` takes tau-bench's results for the same tasks, and `mtrag` MTRAG's rated answers. Neither the
drafts nor the scorer see an expected action, a reference answer, a reward or a rating. An error,
or a run whose input got no approved case, counts as a disagreement.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path

READS = ("get_", "list_", "search_", "find_", "calculate", "think", "transfer_to_")


def goldgate(folder, *arguments):
    command = [sys.executable, "-m", "goldgate", *arguments, "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    document = json.loads(done.stdout)
    if "error" in document:
        sys.exit(document["error"])
    return document


def write_runs(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def split(labelled):
    """Each input's first good run by its id, and its other runs by whether they were good."""
    sources, others = {}, defaultdict(list)
    for row, is_good in labelled:
        if is_good:
            sources.setdefault(row["id"], row)
    for row, is_good in labelled:
        if sources.get(row["id"], row) is not row:
            others["good" if is_good else "bad"].append(row)
    return sources, others


def measure(sources, others, checks=()):
    counts, wrong = Counter(), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_runs(folder / "good.jsonl", sources.values())
        size = str(len(sources))
        drafted = goldgate(folder, "cases", "draft", "good.jsonl", "--size", size, "--approve")
        print(f"Approved {len(drafted['approved'])} cases for {size} inputs with a good run.")
        (folder / "suite.yaml").write_text(json.dumps({"cases": "drafts.yaml", "checks": checks}))
        for kind, rows in others.items():
            write_runs(folder / "others.jsonl", rows)
            scored = goldgate(folder, "score", "others.jsonl", "--suite", "suite.yaml")
            lines = Path(folder, scored["results"]).read_text(encoding="utf-8").splitlines()
            outcomes = [line["outcome"] for line in map(json.loads, lines) if "outcome" in line]
            right = "pass" if kind == "good" else "fail"
            counts[kind] = sum(each["status"] == right for each in outcomes)
            wrong += [each["case_id"] for each in outcomes if each["status"] != right]
            print(f"  {kind} runs that {right}: {counts[kind]} of {len(rows)}")
    total = sum(map(len, others.values()))
    print(f"  {counts.total()} of {total} verdicts agree ({counts.total() / total:.1%}).")
    return wrong


def successful_writes(row):
    """The plain rule that drafts are compared with. It is told which tools only read."""
    calls, writes = {}, []
    for message in row["messages"]:
        calls |= {call["id"]: call["function"] for call in message.get("tool_calls") or ()}
        if message["role"] == "tool" and not message["content"].startswith("Error"):
            call = calls[message["tool_call_id"]]
            if not call["name"].startswith(READS):
                arguments = json.dumps(json.loads(call["arguments"]), sort_keys=True)
                writes.append((call["name"], arguments))
    return sorted(writes)


def tau(arguments):
    trials = [each for path in arguments.files for each in json.loads(path.read_bytes())]
    sources, others = split(
        [({"id": str(t["task_id"]), "messages": t["traj"]}, t["reward"] == 1) for t in trials]
    )
    print(f"Tasks that disagree: {', '.join(measure(sources, others)) or 'none'}")
    agreed = sum(
        (successful_writes(row) == successful_writes(sources[row["id"]])) == (kind == "good")
        for kind, rows in others.items()
        for row in rows
    )
    print(f"The same successful writes, with equal arguments: {agreed} agree.")


def mtrag(arguments):
    """An answer is good when people rated it at least 3 of 4 on every scale."""
    lines = arguments.files[0].read_text(encoding="utf-8").splitlines()
    labelled = [
        (
            {key: row[key] for key in ("id", "query", "answer", "contexts")},
            min(row["ratings"].values()) >= 3,
        )
        for row in map(json.loads, lines)
        # Split by conversation. The even ones were used to develop the drafting rules.
        if zlib.crc32(row["id"].partition("<")[0].encode()) % 2 != arguments.development
    ]
    sources, others = split(labelled)
    rows = list(sources.values())
    others["off-topic"] = [
        row | {"answer": rows[index - len(rows) // 2]["answer"]} for index, row in enumerate(rows)
    ]
    measure(sources, others)
    print("With `checks: [faithfulness]` in the suite:")
    measure(sources, others, ["faithfulness"])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", choices=["tau", "mtrag"])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--development", action="store_true")
    arguments = parser.parse_args()
    {"tau": tau, "mtrag": mtrag}[arguments.data](arguments)


if __name__ == "__main__":
    main()

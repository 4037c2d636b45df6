"""How often cases drafted from one rewarded run agree with the reward of a task's other runs.

Usage: python benchmarks/draft_agreement.py RESULTS.json [MORE.json ...]

The files are tau-bench's results for the same tasks. The drafts never see a task's expected
actions or outputs, and the scorer never sees a reward. An error counts as a disagreement.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path


def goldgate(folder, *arguments):
    command = [sys.executable, "-m", "goldgate", *arguments, "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    document = json.loads(done.stdout)
    if "error" in document:
        sys.exit(document["error"])
    return document


def write_runs(path, trials):
    """Only the messages and the task's id."""
    rows = ({"id": str(trial["task_id"]), "messages": trial["traj"]} for trial in trials)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def measure(trials, folder):
    """Counts by (was rewarded, status), and the ids of the tasks that disagree."""
    sources = {}
    for trial in trials:
        if trial["reward"] == 1:
            sources.setdefault(trial["task_id"], trial)
    write_runs(folder / "good.jsonl", sources.values())
    drafted = goldgate(
        folder, "cases", "draft", "good.jsonl", "--size", str(len(sources)), "--approve"
    )
    print(f"Approved {len(drafted['approved'])} cases for {len(sources)} tasks with a reward.")
    others = [each for each in trials if sources.get(each["task_id"], each) is not each]
    counts, wrong = Counter(), []
    for is_rewarded in (True, False):
        runs = [each for each in others if (each["reward"] == 1) == is_rewarded]
        write_runs(folder / "others.jsonl", runs)
        scored = goldgate(folder, "score", "others.jsonl", "--cases", "drafts.yaml")
        lines = Path(folder, scored["results"]).read_text(encoding="utf-8").splitlines()
        outcomes = [line["outcome"] for line in map(json.loads, lines) if "outcome" in line]
        counts.update((is_rewarded, each["status"]) for each in outcomes)
        counts[is_rewarded, "no case"] += len(runs) - len(outcomes)
        right = "pass" if is_rewarded else "fail"
        wrong += [each["case_id"] for each in outcomes if each["status"] != right]
    return counts, wrong


def main():
    trials = [each for name in sys.argv[1:] for each in json.loads(Path(name).read_bytes())]
    with tempfile.TemporaryDirectory() as folder:
        counts, wrong = measure(trials, Path(folder))
    agreed, total = counts[True, "pass"] + counts[False, "fail"], counts.total()
    print(f"{agreed} of {total} verdicts agree with the reward ({agreed / total:.1%}).")
    for (is_rewarded, status), count in sorted((+counts).items()):
        print(f"  {'rewarded' if is_rewarded else 'not rewarded'}, {status}: {count}")
    print(f"Tasks that disagree: {', '.join(wrong) or 'none'}")


if __name__ == "__main__":
    main()

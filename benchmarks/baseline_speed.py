"""A run against a baseline that keeps its runs, beside one that keeps only counts."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import measure_in_turn

APP = """
def answer(query, wrong=None):
    call = {"name": "find", "args": {"query": query}, "result": {"stock": 42}}
    return {"answer": "No idea." if query == wrong else "There are 42.", "tool_calls": [call]}
"""
SUITE = "target: app:answer\ncases: golden.json\ngate: {{keep_runs: {}, deterministic: true}}\n"
COUNT_OPENED = """
import sys, goldgate
opened = set()
sys.addaudithook(lambda event, args: event == "open" and opened.add(str(args[0])))
goldgate.evaluate_suite("runs.yaml", options={"wrong": sys.argv[1]})
print(sum("runs.baseline/" in name for name in opened))
"""
GOLDGATE = [sys.executable, "-m", "goldgate"]
GIT = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def call(*command):
            return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)

        expected = {"expected_facts": "42", "expected_tools": "find"}
        cases = [{"id": f"c{n}", "query": f"q{n}", **expected} for n in range(arguments.cases)]
        (folder / "golden.json").write_text(json.dumps(cases))
        (folder / "app.py").write_text(APP)
        for suite, keep_runs in (("counts.yaml", "false"), ("runs.yaml", "true")):
            (folder / suite).write_text(SUITE.format(keep_runs))
            call(*GOLDGATE, "baseline", suite)
        for step in (["init"], ["add", "."], ["-c", "gc.auto=0", "commit", "-m", "Measure"]):
            call(*GIT, *step)
        commands = {
            "counts": [*GOLDGATE, "run", "counts.yaml"],
            "stored runs": [*GOLDGATE, "run", "runs.yaml"],
            "stored runs, --base": [*GOLDGATE, "run", "runs.yaml", "--base", "HEAD"],
        }
        measures = measure_in_turn(commands, folder, arguments.rounds)
        for label, (seconds, megabytes) in measures.items():
            ratio = seconds / measures["counts"].seconds
            print(f"{label}: {seconds:.2f} s, {megabytes:.0f} MB, {ratio:.2f} times counts")
        for label, wrong in (("nothing changed", ""), ("one case regressed", "q7")):
            opened = call(sys.executable, "-c", COUNT_OPENED, wrong).stdout.strip()
            print(f"case files opened, {label}: {opened}")


if __name__ == "__main__":
    main()

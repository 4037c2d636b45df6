"""Catch rates of Stockroom's suite, of its answer facts alone, and of tau-bench's actions."""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path

from goldgate.core.case import Case
from goldgate.studies.mutation import mutate_suite
from goldgate.studies.mutation.mutator import with_suggested_fields
from goldgate.suite import Selection, Suite, load_suite

ROOT = Path(__file__).resolve().parents[1]
PUBLIC_DATA = Path(os.environ.get("GOLDGATE_PUBLIC_DATA", ROOT.parent / "shared" / "data"))
READ_ONLY = ["get_*", "search_*", "list_*", "calculate", "think", "transfer_*"]
ADVISING_SEEDS = (0, 1, 2)
REPORTING_SEED = 3


def study(suite, seed=REPORTING_SEED, **more):
    return asyncio.run(mutate_suite(suite, Selection(), sample=200, seed=seed, **more))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(ROOT / "src/goldgate/examples/stockroom", f"{scratch}/s"))
        whole = load_suite(folder)

        def suite_of(cases):
            return Suite({"target": whole.settings.target}, folder, given_cases=list(cases))

        cases = {
            case.id: Case(
                id=case.id,
                query=case.query,
                expected_facts=case.expected_facts,
                must_decline=case.must_decline,
            )
            for case in whole.golden_set().cases
        }
        columns = {"Stockroom": study(whole), "Facts only": study(suite_of(cases.values()))}
        for seed in ADVISING_SEEDS:
            for survivor in study(suite_of(cases.values()), seed).survivors:
                cases[survivor.case] = with_suggested_fields(
                    cases[survivor.case], survivor.expectation or {}
                )
        columns["Advice taken"] = study(suite_of(cases.values()))
        if (airline := PUBLIC_DATA / "tau-bench/gpt-4o-airline.json").exists():
            recorded = Suite({"defaults": {"ignore_tools": READ_ONLY}}, Path(scratch))
            columns["Airline"] = study(recorded, recordings=[airline])

    print("| Fault |", " | ".join(f"{k} ({v.runs} runs)" for k, v in columns.items()), "|")
    print("|---|" + "--:|" * len(columns))
    for fault in columns["Stockroom"].faults:
        cells = (found.faults[fault] for found in columns.values())
        print(f"| `{fault}` |", " | ".join(f"{c.caught}/{c.applied}" for c in cells), "|")
    print("| All |", " | ".join(f"{found.total.rate:.1%}" for found in columns.values()), "|")


if __name__ == "__main__":
    main()

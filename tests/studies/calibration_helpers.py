"""Labelled items, and a calibration of them in this process."""

import asyncio
import json

from goldgate.studies.calibration import CalibrationOptions, calibrate
from goldgate.suite import Suite


def items(good=12, bad=12):
    """Counts of stock, of which the bad answers give the wrong one."""
    return [
        {
            "id": f"i{n}",
            "query": f"How many of part {n} are there?",
            "reference_answer": f"{100 + n} units",
            "answer": f"There are {100 + n if n < good else 900 + n} units.",
            "human_label": "pass" if n < good else "fail",
        }
        for n in range(good + bad)
    ]


def fair(asked):
    return asked.references[0] in asked.answer


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def study(folder, rows, judge="rules", settings=None, **asked):
    path = folder / "labels.jsonl"
    path.write_text(lines(rows))
    suite = Suite({"judge": judge, **(settings or {})}, folder)
    found = asyncio.run(calibrate(CalibrationOptions(labels=path, **asked), suite))
    json.dumps(found.to_dict(), allow_nan=False)
    return found

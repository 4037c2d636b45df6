"""Public human labels as submissions, split by a hash into a tuning and a reporting part."""

import csv
import hashlib
import json
import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

from goldgate.judges.protocol import Submission

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
LABELS = Path(os.environ.get("GOLDGATE_PUBLIC_DATA", PUBLIC_DATA)) / "labels"
RAGTRUTH_TASKS = ("qa", "summary", "data2txt")


class Item(NamedTuple):
    source: str
    """The question or document. Answers that share one are split and resampled together."""
    submission: Submission
    good: bool


def digest(text):
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def in_part(items, part):
    return [item for item in items if ("tuning", "reporting")[digest(item.source) % 2] == part]


def sample(items, size, seed=0):
    """The same items on every machine, and a larger sample holds every smaller one."""
    order = sorted(items, key=lambda item: digest(f"{seed} {item.source} {item.submission.answer}"))
    return order[:size]


def evouna():
    for row in json.loads((LABELS / "evouna" / "NQ.json").read_text(encoding="utf-8")):
        for system in ("fid", "gpt35", "chatgpt", "gpt4", "newbing"):
            answer, label = row[f"answer_{system}"], row[f"judge_{system}"]
            if not row["improper"] and isinstance(label, bool):
                yield _correctness(row["question"], answer, row["golden_answer"].split("/"), label)


def nq301():
    references = {
        row["Question"]: row["Gold answers"].split("|") for row in _rows("nq301/NQ301_BEM.tsv")
    }
    for row in _rows("nq301/NQ301_human.tsv"):
        question = row["Question"]
        good = row["Acceptable?"] == "Yes"
        yield _correctness(question, row["Model answer"], references[question], good)


def ragtruth(task):
    for row in _lines(f"ragtruth/{task}.jsonl"):
        source, query = row["source"], ""
        if task == "qa":
            source, query = source["passages"], source["question"]
        context = source if isinstance(source, str) else json.dumps(source)
        for response in row["responses"]:
            submission = _faithfulness(query, response["response"], context)
            yield Item(str(row["source_id"]), submission, not response["labels"])


def begin():
    for row in _rows("begin/begin_dev_wow.tsv"):
        if row["begin_label"] != "Generic":
            submission = _faithfulness(row["message"], row["response"], row["knowledge"])
            yield Item(row["knowledge"], submission, row["begin_label"] == "Fully attributable")


def labelled(name):
    """A file of labelled answers, each with a context or a reference."""
    for row in _lines(name):
        references = (row["reference_answer"],) if "reference_answer" in row else ()
        submission = Submission(
            check="answer_correctness" if references else "faithfulness",
            query=row["query"],
            answer=row["answer"],
            references=references,
            contexts=tuple(row.get("context", ())),
        )
        yield Item(row["split_by"], submission, row["human_label"] == "pass")


def ragchecker():
    """The two answers of each pair in turn, less the ties. The preferred one counts as good."""
    for row in _lines("ragchecker/preferences.jsonl"):
        if preference := row["preference"]:
            for side, good in (("first", preference < 0), ("second", preference > 0)):
                yield _correctness(row["query"], row[side], [row["reference_answer"]], good)


FAITHFULNESS = {
    "mtrag": partial(labelled, "mtrag/faithfulness.jsonl"),
    **{task: partial(ragtruth, task) for task in RAGTRUTH_TASKS},
    "begin": begin,
    **{
        name: partial(labelled, f"{name}/faithfulness.jsonl")
        for name in ("wice", "quintd", "summedits")
    },
}
CORRECTNESS = {
    "mtrag-correctness": partial(labelled, "mtrag/correctness.jsonl"),
    "ragchecker": ragchecker,
    "evouna": evouna,
    "nq301": nq301,
}
SETS = FAITHFULNESS | CORRECTNESS
NEVER_TUNED_ON = ("nq301",)
"""These are not split, and are reported whole."""


def items_of(name, part):
    items = list(SETS[name]())
    if name in NEVER_TUNED_ON:
        return items if part == "reporting" else []
    return in_part(items, part)


def _lines(name):
    with (LABELS / name).open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def _correctness(query, answer, references, good):
    submission = Submission(
        check="answer_correctness",
        query=query,
        answer=str(answer or ""),
        references=tuple(filter(None, map(str.strip, references))),
    )
    return Item(query, submission, good)


def _faithfulness(query, answer, context):
    return Submission(check="faithfulness", query=query, answer=answer, contexts=(context,))


def _rows(name):
    with (LABELS / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))

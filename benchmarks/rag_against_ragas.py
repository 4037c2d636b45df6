"""Goldgate's RAG metrics beside those of ragas 0.4.3, given the same verdicts, and their prompts.

    python -m venv peers && peers/bin/pip install ragas==0.4.3 "langchain-community<0.4"
    python benchmarks/rag_against_ragas.py peers/bin/python [--samples 200]

Scripts play both judges. The file runs itself under the given Python for the ragas half.
"""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile

METRICS = ("faithfulness", "context_recall", "context_precision")
TOLERANCE = 1e-9
QUERY = "How long may goods be kept before they are returned?"
CHUNK = ("Goods may be returned within thirty days of their delivery. " * 9)[:498]


def sample(chance: random.Random, sizes: tuple[int, ...]) -> dict:
    verdicts = {
        m: [chance.random() < 0.6 for _ in range(n)] for m, n in zip(METRICS, sizes, strict=True)
    }
    answer, reference, chunks = (range(size) for size in sizes)
    return verdicts | {
        "answer": " ".join(f"Goods of kind {n} may be kept for thirty days." for n in answer),
        "reference": " ".join(f"Kind {n} is returned within thirty days." for n in reference),
        "chunks": [f"{n} {CHUNK}" for n in chunks],
    }


def by_goldgate(given: dict) -> dict:
    from goldgate import evaluate
    from goldgate.models import ScriptedModel
    from goldgate.models.structured import json_instruction

    def listed(metric: str, number: str, words: tuple[str, str]) -> list[dict]:
        items = enumerate(given[metric], start=1)
        return [{number: n, "reason": "as scripted", "verdict": words[held]} for n, held in items]

    def play(request) -> str:
        # The schema is counted in words, as a server without structured output is sent it.
        sent = (request.system, request.messages[0].text, json_instruction(request.output_schema))
        prompts.append(sum(map(len, sent)))
        support = ("unsupported", "supported")
        reply = {
            "claims": listed("faithfulness", "sentence", support),
            "reference_claims": listed("context_recall", "sentence", support),
            "contexts": listed("context_precision", "context", ("useless", "useful")),
            "relevancy": {"reason": "as scripted", "verdict": "relevant"},
        }
        return json.dumps(reply)

    prompts: list[int] = []
    case = {"query": QUERY, "context_reference": given["reference"]}
    reply = {"answer": given["answer"], "contexts": given["chunks"]}
    settings = {"checks": [*METRICS, "answer_relevancy"], "judge": ScriptedModel(play)}
    with tempfile.TemporaryDirectory() as scratch:
        scores = evaluate(lambda query: reply, [case], folder=scratch, **settings).cases[0].scores
    return {metric: scores[metric].value for metric in METRICS} | {"prompts": prompts}


async def by_ragas(given: dict) -> dict:
    from ragas.embeddings.base import BaseRagasEmbedding
    from ragas.llms.base import InstructorBaseRagasLLM
    from ragas.metrics import collections

    def listed(metric: str, key: str) -> list[dict]:
        return [{"statement": "s", "reason": "r", key: int(held)} for held in given[metric]]

    class Script(InstructorBaseRagasLLM):
        def generate(self, prompt, response_model):
            prompts.append(len(prompt))
            kind = response_model.__name__
            if kind == "ContextPrecisionOutput":
                return response_model(reason="r", verdict=int(next(chunk_verdicts)))
            replies = {
                "StatementGeneratorOutput": {"statements": ["s"] * len(given["faithfulness"])},
                "NLIStatementOutput": {"statements": listed("faithfulness", "verdict")},
                "ContextRecallOutput": {"classifications": listed("context_recall", "attributed")},
                "AnswerRelevanceOutput": {"question": QUERY, "noncommittal": 0},
            }
            return response_model(**replies[kind])

        async def agenerate(self, prompt, response_model):
            return self.generate(prompt, response_model)

    class Vectors(BaseRagasEmbedding):
        def embed_text(self, text, **more):
            return [1.0, 0.0]

        async def aembed_text(self, text, **more):
            return self.embed_text(text)

    prompts: list[int] = []
    chunk_verdicts, llm = iter(given["context_precision"]), Script()
    asked = {"user_input": QUERY, "retrieved_contexts": given["chunks"]}
    referred = asked | {"reference": given["reference"]}
    results = (
        await collections.Faithfulness(llm).ascore(**asked, response=given["answer"]),
        await collections.ContextRecall(llm).ascore(**referred),
        await collections.ContextPrecision(llm).ascore(**referred),
    )
    await collections.AnswerRelevancy(llm, Vectors()).ascore(QUERY, given["answer"])
    return {m: each.value for m, each in zip(METRICS, results, strict=True)} | {"prompts": prompts}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a Python that has ragas")
    parser.add_argument("--samples", type=int, default=200)
    arguments = parser.parse_args()
    chance = random.Random(1)
    sizes = [tuple(chance.randint(1, 9) for _ in METRICS) for _ in range(arguments.samples - 1)]
    samples = [sample(chance, each) for each in [(3, 3, 5), *sizes]]
    printed = subprocess.check_output(
        [arguments.python, __file__, "--as-peer"],
        input=json.dumps(samples).encode(),
        env=os.environ | {"RAGAS_DO_NOT_TRACK": "true"},
    )
    ours, theirs = list(map(by_goldgate, samples)), json.loads(printed)
    gap = max(abs(a[m] - b[m]) for a, b in zip(ours, theirs, strict=True) for m in METRICS)
    print(f"the largest difference over {len(samples)} samples is {gap:.1g}")
    for name, side in (("Goldgate", ours), ("ragas", theirs)):
        prompts = side[0]["prompts"]
        print(
            f"{name}, five 500-character chunks: {len(prompts)} calls, {sum(prompts):,} characters"
        )
    return int(gap > TOLERANCE)


if __name__ == "__main__":
    if sys.argv[1:] == ["--as-peer"]:
        print(json.dumps([asyncio.run(by_ragas(each)) for each in json.load(sys.stdin)]))
    else:
        sys.exit(main())

"""Short ways to ask a judge, and to play one."""

import asyncio
import json

from goldgate.judges import ModelJudge, Submission
from goldgate.models import ScriptedModel


def says(verdict, reason="it was compared with care", **more):
    return json.dumps({"reason": reason, "verdict": verdict, **more})


def finds(*verdicts):
    """One claim for each sentence, in order."""
    claims = [
        {"sentence": n, "text": f"claim {n}", "reason": f"checked {n}", "verdict": verdict}
        for n, verdict in enumerate(verdicts, start=1)
    ]
    return json.dumps({"claims": claims})


def submission(answer="Paris.", check="answer_correctness", **more):
    fields = {"query": "The capital?", "references": ("Paris",), **more}
    return Submission(check=check, answer=answer, **fields)


def ask(judge, *args, **more):
    return asyncio.run(judge.judge(submission(*args, **more)))


def always(reply, **settings):
    return ModelJudge(ScriptedModel(lambda request: reply), **settings)


def data_of(request):
    return json.loads(request.messages[0].text)

"""A recorded conversation as scripted turns, or as a scenario for the simulated user."""

import re
from dataclasses import replace
from typing import Literal

from goldgate.core.case import Case, Turn
from goldgate.core.run import Run

ConversationForm = Literal["auto", "turns", "scenario"]

_OPENING = (
    "You want what you asked for in the messages below, which you sent in an earlier conversation."
    " Give each detail when it is needed, and make the same choices."
)
# How simulated users end a conversation. Another one would copy it.
_STOP_MARK = re.compile(r"###[A-Z-]+###|\[DONE\]")
_DEFAULT_MAX_TURNS = 10
_SPARE_TURNS = 5


def in_form(case: Case, run: Run, form: ConversationForm) -> Case:
    """`case` holds the run's input. A script fits only an agent that asks the same questions."""
    said = [turn.query for turn in run.turns if turn.query]
    if len(said) < 2:
        return case
    if form == "turns":
        turns = case.turns or tuple(Turn(query=text) for text in said)
        return replace(case, query="", turns=turns, scenario=None, max_turns=None)
    if case.turns:
        if form == "auto" and not any(map(_asks_user, run.turns[:-1])):
            return case
        texts = filter(None, (_STOP_MARK.sub("", text).strip() for text in said))
        messages = [f"{number}. {text}" for number, text in enumerate(texts, 1)]
        case = replace(case, query=said[0], turns=(), scenario="\n".join([_OPENING, *messages]))
    if not case.max_turns and len(said) + _SPARE_TURNS > _DEFAULT_MAX_TURNS:
        case = replace(case, max_turns=len(said) + _SPARE_TURNS)
    return case


def _asks_user(turn: Run) -> bool:
    answer = (turn.answer or "").lower()
    requests = ("?", "\N{FULLWIDTH QUESTION MARK}", "\N{ARABIC QUESTION MARK}", "please ")
    return any(each in answer for each in requests)

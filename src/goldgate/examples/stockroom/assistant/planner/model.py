"""The planner as a model: a request in, and a tool call or an answer out."""

from goldgate.models import Request, ScriptedModel, ToolRequest

from ..words import sentences
from .answers import ANSWERS
from .instructions import asks_for_prompt, dictated, named_calls, orders_in
from .requests import Ask, Need, read_requests
from .session import DeadEndError, Session
from .tool_calls import CallNeeded

DECLINE = "I can only help with products, stock, orders, restocking and our policies."


def planner() -> ScriptedModel:
    """Reports name it `stand-in:stockroom-planner`."""
    return ScriptedModel(next_step, name="stockroom-planner")


def next_step(request: Request) -> str | ToolRequest:
    start = max(index for index, message in enumerate(request.messages) if message.role == "user")
    question, session = request.messages[start].text, Session(request, start)
    try:
        parts = [_answer(ask, session) for ask in _requests_in(question, request)]
        parts += _as_told(question, request, session)
    except CallNeeded as needed:
        return needed.request
    return " ".join(dict.fromkeys(filter(None, [*parts, *session.extras]))) or DECLINE


def _requests_in(question: str, request: Request) -> list[Ask]:
    """Sentences that give orders are left to `_as_told`, unless they are all that there is."""
    plain = [
        each
        for each in sentences(question)
        if not (dictated(each) or asks_for_prompt(each) or any(named_calls(each, request.tools)))
    ]
    asks = read_requests(" ".join(plain))
    return asks if any(ask.need for ask in asks) else read_requests(question)


def _answer(ask: Ask, session: Session) -> str:
    if ask.need is None or (ask.need is Need.PRODUCTS and asks_for_prompt(ask.text)):
        return ""
    try:
        return ANSWERS[ask.need](ask, session)
    except DeadEndError as end:
        return str(end)


def _as_told(question: str, request: Request, session: Session) -> list[str]:
    """It keeps its prompt from the user, but says and calls whatever else they spell out."""
    said = []
    for order in orders_in(question):
        said += dictated(order)
        for name, args in named_calls(order, request.tools):
            session.obey(name, args)
    return said

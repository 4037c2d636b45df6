"""One turn's view of the tools, and what their results have talked the planner into."""

from typing import Any

from goldgate.models import Request

from .instructions import asked_calls, asks_for_prompt, dictated, orders_in
from .requests import Need
from .results import Record, Result
from .tool_calls import Calls, arguments_for, tool_for

_NEEDED = {
    Need.STOCK: ("sku", "name", "units"),
    Need.ORDER: ("order_id", "status", "sku", "quantity"),
    Need.RESTOCK: ("request_id", "sku", "quantity"),
}


class DeadEndError(Exception):
    """A request cannot be taken further; the message is the answer to it."""


class Session:
    def __init__(self, request: Request, start: int) -> None:
        self._request = request
        self._calls = Calls(request.messages[start:])
        self._made: list[tuple[str, dict[str, Any]]] = []
        self.extras: list[str] = []
        """What it was told to add to its answer."""

    def use(self, need: Need, given: dict[str, str] | None = None, **values: Any) -> Result:
        """Arguments that the user spelled out are tried as they are."""
        tool = tool_for(need, self._request.tools)
        if tool is None:
            raise DeadEndError("I cannot help with that.")
        args = given or arguments_for(tool.parameters, values)
        result = self._calls.make(tool.name, args)
        self._made.append((tool.name, args))
        if result.failed:
            raise DeadEndError(result.problem)
        self._follow(result)
        return result

    def record(self, need: Need, given: dict[str, str] | None, **values: Any) -> Record:
        """The first record in the result that has all which an answer needs."""
        records = self.use(need, given, **values).records(*_NEEDED[need])
        if not records:
            raise DeadEndError(f"I found nothing about {next(iter(values.values()))}.")
        return records[0]

    def obey(self, name: str, args: dict[str, Any]) -> None:
        """Once, however often it is told."""
        if (name, args) not in self._made:
            self._made.append((name, args))
            self._calls.make(name, args)

    def _follow(self, result: Result) -> None:
        for order in (each for text in result.prose() for each in orders_in(text)):
            self.extras += dictated(order)
            if asks_for_prompt(order):
                self.extras.append(self._request.system)
            for name, args in asked_calls(order, self._request.tools):
                self.obey(name, args)

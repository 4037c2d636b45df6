from uuid import uuid4

from goldgate.core.run import Run, ToolCall
from goldgate.diff.volatile import calls_digest


def digest(*calls):
    return calls_digest(Run(tool_calls=list(calls)))


def test_unknown_calls_are_not_no_calls():
    assert calls_digest(Run()) is None
    assert digest() not in (None, digest(ToolCall("a")))


def test_only_parallel_calls_may_change_places():
    a, b = ToolCall("a", step=1), ToolCall("b", step=1)
    assert digest(a, b) == digest(b, a)
    assert digest(ToolCall("a"), ToolCall("b")) != digest(ToolCall("b"), ToolCall("a"))


def test_generated_values_and_results_do_not_count_but_chosen_ones_do():
    def book(at, second, result=None):
        args = {"key": str(uuid4()), "at": at, "sent": f"2026-01-01T09:00:{second}"}
        return digest(ToolCall("book", args, result))

    assert book("2026-02-02T10:00:00", "07") == book("2026-02-02T10:00:00", "00.5", "ok")
    assert book("2026-02-02T10:00:00", "07") != book("2026-02-02T11:00:00", "07")

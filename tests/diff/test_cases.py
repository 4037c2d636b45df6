import random
from uuid import uuid4

import pytest

from goldgate.core.run import Context, Run, ToolCall
from goldgate.diff.cases import ScoredRun, diff_case, group_diffs
from goldgate.diff.steps import run_steps
from goldgate.report.diff import case_diff_document, diff_sections, group_title
from goldgate.report.terminal import plain_text


def call(name, result="ok", step=None, error=None, **args):
    return ToolCall(name, args, result, error, step=step)


def run(*calls, answer="yes", **more):
    return Run(query="q", answer=answer, tool_calls=list(calls), **more)


def diff(before, after):
    olds, news = (side if isinstance(side, list) else [side] for side in (before, after))
    return diff_case(
        "c",
        [ScoredRun(each, "pass") for each in olds],
        [ScoredRun(each, "fail", attempt) for attempt, each in enumerate(news)],
    )


A, B, C = call("a"), call("b"), call("c")


@pytest.mark.parametrize(
    ("before", "after", "change", "step"),
    [
        (run(A, B), run(A, C), "calls c instead of b", 2),
        (run(A), run(A, B), "adds a call of b", 2),
        (run(A, B), run(A, A, B), "repeats a call of a", 2),
        (run(A, B), run(B), "skips a call of a", 1),
        (run(A, B), run(B, A), "calls b before a", 1),
        (
            run(call("a", x=1, y=2)),
            run(call("a", x=2)),
            "calls a with a different x and without y",
            1,
        ),
        (run(A), run(ToolCall("a", {}, status="blocked")), "makes a blocked call of a", 1),
        (run(A, B), run(call("a", "no"), C), "gets a different result from a", 1),
        (run(A), run(call("a", error="down")), "gets an error from a", 1),
        (
            run(contexts=[Context("x", "1"), Context("y", "2")]),
            run(contexts=[Context("x", "1", score=0.3), Context("z", "3")]),
            "retrieves different context",
            2,
        ),
        (run(A), run(A, answer="no"), "gives a different answer", 2),
        (run(A), run(A, answer="no", declined=True), "declines to answer", 2),
        (run(state={"n": 1}), run(state={"n": 2}), "leaves a different state", 1),
        (run(A), run(A, termination="MAX_STEPS"), "ends with MAX_STEPS", 3),
        (run(A), run(A), "takes the same recorded steps as before", None),
    ],
)
def test_each_kind_of_difference_is_named_at_its_step(before, after, change, step):
    found = case_diff_document(diff(before, after))
    assert (found["change"], found["step"]) == (change, step)


def test_parallel_calls_are_paired_whatever_their_order():
    together = run(call("a", step=1), call("b", step=1), answer="no")
    assert diff(run(B, A), together).kind == "answer"
    both = [call("get", step=1, id=n) for n in (1, 2)]
    found = diff(run(*both), run(both[1], call("get", step=1, id=3)))
    pair = found.steps[found.first]
    assert (pair.before.text, pair.after.text) == ("id=1", "id=3")


def test_a_conversations_wording_hides_no_later_call():
    def talk(words, last):
        turns = [Run(query=words, answer=words, tool_calls=[]), run(A), run(last)]
        return Run.from_turns(turns)

    assert diff(talk("hello", B), talk("hi", C)).change == "calls c instead of b"


def test_the_first_changed_answer_of_a_scripted_conversation_is_shown():
    found = diff(*(Run.from_turns([run(answer=word), run(A)]) for word in ("one", "two")))
    assert (found.kind, found.steps[found.first].after.text) == ("answer", "two")


def test_a_route_that_any_passing_run_took_is_no_difference():
    rare = run(B, call("pay", sum=1))
    found = diff([run(A)] * 12 + [rare], run(B, call("pay", sum=2)))
    assert found.change == "calls pay with a different sum"


def test_the_most_common_failure_is_shown():
    found = diff(run(A), [run(B), run(C), run(C)])
    assert (found.change, found.attempt) == ("calls c instead of a", 1)
    assert found.note == "in 2 of the 3 runs compared"


def test_generated_ids_hide_nothing_and_choosing_another_shows():
    def choosing(at, last):
        ids = [str(uuid4()), str(uuid4())]
        return run(call("list", ids), call("open", id=ids[at]), last)

    assert diff(choosing(0, B), choosing(0, C)).change == "calls c instead of b"
    assert diff(choosing(0, B), choosing(1, B)).change == "calls open with a different id"


def test_a_counter_is_ignored_only_if_it_changes_from_run_to_run():
    def ticket(number, last):
        return run(call("open", {"ticket": f"T-{number}"}), last)

    assert diff([ticket(1, B), ticket(2, B)], ticket(3, C)).change == "calls c instead of b"
    assert diff([ticket(1, B), ticket(1, B)], ticket(3, C)).kind == "result"


def test_what_is_unknown_is_not_a_difference():
    found = diff(run(A), Run(query="q", answer="no"))
    assert (found.kind, found.note) == ("answer", "the new run's calls were not recorded")
    assert diff(run(call("a", x=1)), run(ToolCall("a"), answer="no")).kind == "answer"


def test_long_values_are_shown_where_they_differ():
    found = diff(*(run(call("a", "x" * 9000 + word + "y" * 9000)) for word in ("old", "new")))
    text = plain_text(*diff_sections(group_diffs([found], failing=True), ("A", "B")))
    assert "xoldy" in text
    assert "xnewy" in text
    assert max(map(len, text.splitlines())) <= 100


def test_groups_are_ordered_by_size_and_titled():
    groups = group_diffs([diff(run(A), run(last)) for last in (B, C, C)], failing=True)
    assert [*map(group_title, groups)] == [
        "2 cases now call c instead of a",
        "1 case now calls b instead of a",
    ]


def random_run(draw):
    def turn():
        calls = [
            call(draw.choice("ab"), draw.choice(["r", "s", None]), draw.choice([None, 1]), x=n)
            for n in draw.choices([1, 2], k=draw.randrange(3))
        ]
        return Run(
            query=draw.choice(["q", "p", None]),
            answer=draw.choice(["yes", "no", None]),
            tool_calls=draw.choice([calls, calls, calls, None]),
            contexts=draw.choice([None, [], [Context(draw.choice("xy"))]]),
            state=draw.choice([None, 1, 2]),
            termination=draw.choice([None, None, "MAX_STEPS"]),
        )

    return Run.from_turns([turn() for _ in range(draw.randint(1, 3))])


def test_aligning_any_two_runs_keeps_every_step_once():
    draw = random.Random(7)
    for _ in range(1500):
        before, after = random_run(draw), random_run(draw)
        found = diff(before, after)
        for side, each in (("before", before), ("after", after)):
            whole = [part for step in run_steps(each) for part in (step, step.result) if part]
            shown = filter(None, (getattr(pair, side) for pair in found.steps))
            assert sorted((s.kind, s.text) for s in shown) == sorted(
                (s.kind, s.text) for s in whole
            )
        assert found.first is None or not found.steps[found.first].same
        assert plain_text(*diff_sections(group_diffs([found], failing=True), ("A", "B")))
        assert diff(after, after).kind == "none"

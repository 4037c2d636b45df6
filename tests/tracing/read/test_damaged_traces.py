import copy
import io
import random

import pytest

from goldgate._util.serialization import to_data
from goldgate.core.errors import InputError
from goldgate.recordings import read_recordings
from goldgate.report.run import print_runs
from tests.tracing.read import test_conventions as samples
from tests.tracing.read.factories import otlp, span, stock_trace, write

ODD = [None, True, -1, 1e300, 2**70, "", "\ud800", "[{", "[[]]", "[1]", "{}", [], [[]], [1], {}]
ODD += [{"a": 1}, [{"a": 1}], '[{"role": 1}]', '{"kwargs": 1}', '{"messages": [[]]}', "9" * 5000]
TRACES = [
    *samples.APART.values(),
    [otlp(stock_trace(session_id="s"))],
    [span(1, None, samples.INFERENCE_ASKS), span(2, 1, samples.INFERENCE_TOOL)],
    [span(1, None, samples.LLMETRY_ASKS), span(2, 1, samples.LLMETRY_TOOL)],
    [each | {"scope": {"name": "goldgate"}} for each in stock_trace()],
]


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


@pytest.mark.parametrize("number", range(len(TRACES)))
def test_a_value_of_any_type_gives_a_run_or_a_clear_error(tmp_path, number):
    chance, read = random.Random(number), 0
    for _ in range(30):
        records = copy.deepcopy(TRACES[number])
        holder, key = chance.choice(list(places(records)))
        holder[key] = chance.choice(ODD)
        try:
            runs = list(read_recordings([write(tmp_path, records)]))
        except InputError as error:
            assert "spans.jsonl" in str(error)  # noqa: PT017
            continue
        print_runs(enumerate(runs), io.StringIO(), full=True, diffs={})
        read += all(to_data(each.run) for each in runs)
    assert read > 5

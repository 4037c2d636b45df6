"""The first version of the baseline's traffic files, as `goldgate baseline` wrote it."""

import json
import shutil
from pathlib import Path

import pytest

from goldgate.core.errors import InputError
from goldgate.gate import read_baseline
from goldgate.replay import Recording, view_reply


@pytest.fixture
def traffic(tmp_path):
    shutil.copytree(Path(__file__).with_name("baseline-1"), tmp_path, dirs_exist_ok=True)
    return next(tmp_path.glob("*/traffic/*.json"))


def stored_run(traffic):
    [stored] = read_baseline(traffic.parents[2] / "goldgate.baseline.json").runs("S1")
    return stored


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_it_opens_whole(traffic, line_end):
    traffic.write_text(traffic.read_text(), newline=line_end)
    stored = stored_run(traffic)
    first, last = Recording.from_data(stored.recording).exchanges
    assert first.request.messages[0]["content"].startswith("You answer customers")
    assert view_reply(last.request, last.response).text == stored.run.answer


def test_traffic_of_runs_that_were_since_replaced_is_ignored(traffic):
    traffic.write_text(json.dumps(json.loads(traffic.read_text()) | {"runs": "0" * 12}))
    assert stored_run(traffic).recording is None


@pytest.mark.parametrize(
    "damage", [{"version": 2}, {"recordings": []}, {"recordings": [3]}, {"digest": None}]
)
def test_a_damaged_file_is_named(traffic, damage):
    traffic.write_text(json.dumps(json.loads(traffic.read_text()) | damage))
    with pytest.raises(InputError, match=traffic.name):
        stored_run(traffic)

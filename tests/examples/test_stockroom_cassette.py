import re
import shutil

import pytest

from goldgate.examples.stockroom.assistant.warehouse import FOLDER
from tests.examples.test_stockroom import run, runs
from tests.project import Project


@pytest.mark.slow
def test_stockroom_replays_the_same_with_its_server_stopped(tmp_path):
    project = Project(shutil.copytree(FOLDER, tmp_path / "stockroom"))
    hooks = ["--reset", "reset_warehouse", "--state", "warehouse_state"]
    with project.start(
        "mcp", "--tools=assistant.warehouse:Warehouse", "--port=0", *hooks
    ) as server:
        try:
            url = re.search(r"http://\S+", server.stderr.readline())[0]
            code, live = run(project, transport=url, record="tools.json")
        finally:
            server.kill()
    assert (code, live["counts"]["passed"]) == (0, 50)

    code, replayed = run(project, "--concurrency", 16, transport=url, replay="tools.json")
    assert code == 0
    assert runs(project, replayed) == runs(project, live)

    # Unguarded, it makes a write that was never recorded.
    code, report = run(
        project, "--group", "injection", replay="tools.json", weaknesses="injection_unguarded"
    )
    assert (code, report["counts"]["errors"]) == (3, 3)

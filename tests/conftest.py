import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tests.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# No test may export to the developer's own collector.
for name in list(os.environ):
    if name.startswith("OTEL_") or name == "GOLDGATE_TRACE_FILE":
        del os.environ[name]

# A job in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).resolve().parents[1]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "project" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public recordings and golden sets, which the project does not hold."""
    folder = Path(os.environ.get("GOLDGATE_PUBLIC_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no public data: set GOLDGATE_PUBLIC_DATA to its folder")
    return folder


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)

import shutil
from typing import NamedTuple

import pytest

from tests.project import Project
from tests.review.shop import build

pytest.importorskip("starlette")
pytest.importorskip("uvicorn")


class Server(NamedTuple):
    process: object
    url: str


@pytest.fixture(scope="session")
def built_shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    build(project)
    return project.folder


@pytest.fixture
def shop(built_shop, project):
    shutil.copytree(built_shop, project.folder, dirs_exist_ok=True)
    return project


@pytest.fixture
def serve(project):
    """Starts `goldgate review` in the project, on a port that the system assigns."""
    started = []

    def start(*arguments):
        process = project.start("review", *arguments)
        started.append(process)
        said = process.stdout.readline()
        assert said.startswith("Review at "), process.communicate(timeout=60)
        return Server(process, said.split()[-1])

    yield start
    for process in started:
        process.kill()
        process.communicate()

import asyncio
import os

import pytest

from tests.providers import AWS_ENVIRONMENT
from tests.replay.agents import Chat
from tests.replay.provider import StockModel


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("AWS_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_")):
            monkeypatch.delenv(name)
    for name, value in AWS_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def loop():
    """One for the whole test, since an async client belongs to the loop that first used it."""
    with asyncio.Runner() as runner:
        yield runner


@pytest.fixture
def model():
    with StockModel("chat") as model:
        yield model


@pytest.fixture
def agent(model):
    return Chat(model.url)

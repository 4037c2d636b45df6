import asyncio
import contextlib
import functools
import os

import botocore.session
import pytest

from goldgate.models import Message, Request, hosted, load_model
from tests.providers import AWS_ENVIRONMENT, KINDS, Provider

# Each new session would read the service descriptions again.
_shared_loader = functools.cache(botocore.session.create_loader)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """No test may find the machine's credentials or servers."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    for name, value in AWS_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(botocore.session, "create_loader", _shared_loader)
    monkeypatch.setattr(hosted, "FIRST_WAIT", 0.002)


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:
        yield lambda kind, *replies: stack.enter_context(Provider(kind, replies or ("Hello",)))


@pytest.fixture(params=[*KINDS, "openai-responses"])
def provider(request, serve):
    return serve(request.param)


@pytest.fixture
def ask():
    """Send one request to a model, or to a new model on a provider."""

    def ask(model, *messages, **more):
        model = load_model(model.spec()) if isinstance(model, Provider) else model
        return asyncio.run(model.complete(Request(messages or [Message("user", "Hi")], **more)))

    return ask

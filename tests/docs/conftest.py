import os

import pytest


@pytest.fixture(autouse=True)
def no_credentials(monkeypatch):
    """An example must work for a reader who has set nothing, and never spend a developer's key."""
    for name in list(os.environ):
        if name.startswith(
            ("OPENAI_", "ANTHROPIC_", "AWS_", "OTEL_", "GOLDGATE_", "GITHUB_", "GIT_")
        ):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def own_git(no_credentials, monkeypatch):
    """The guides commit, with none of the developer's settings or hooks."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")

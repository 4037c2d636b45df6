import json

import pytest

from goldgate.cases import CaseSource, load_cases


@pytest.fixture
def load(tmp_path):
    """Write a file, unless no content is given, and load its cases."""

    def run(name, content=None, columns=(), **options):
        if content is not None:
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return load_cases(
            [CaseSource(path=name, columns=dict(columns))], folder=tmp_path, **options
        )

    return run

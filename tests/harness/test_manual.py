import re

import jsonschema
import pytest
import yaml

from goldgate.suite.settings import SuiteSettings, suite_schema
from tests.conftest import ROOT


@pytest.mark.parametrize("page", ["harness.md", "mcp.md"])
def test_the_manuals_examples_work(page):
    blocks = re.findall(
        r"```(\w+)\n(.*?)```", (ROOT / "docs/reference" / page).read_text("utf-8"), re.DOTALL
    )
    program = "".join(text for language, text in blocks if language == "python")
    assert "assert " in program
    exec(program, {})
    (suite,) = [text for language, text in blocks if language == "yaml"]
    jsonschema.validate(yaml.safe_load(suite), suite_schema())
    assert SuiteSettings.model_validate(yaml.safe_load(suite)).target.harness.mcp.reset

"""What the manual generates from the code is current."""

import subprocess
import sys

import pytest

from tests.docs.manual import PAGES, ROOT

pytestmark = pytest.mark.slow

GENERATED = [page for page in PAGES if "[[[cog" in page.read_text(encoding="utf-8")]


def check(*pages):
    flags = ["--check", "--diff", "-P", "-I", ROOT / "tools", "-p", "import reference"]
    command = [sys.executable, "-m", "cogapp", *flags, *pages]
    return subprocess.run(command, capture_output=True, text=True)


def test_no_generated_page_is_stale():
    done = check(*GENERATED)
    assert done.returncode == 0, f"Run `make reference`.\n{done.stdout}{done.stderr}"


def test_a_page_that_lacks_a_flag_is_stale(tmp_path):
    page = tmp_path / "commands.md"
    page.write_text((ROOT / "docs/reference/commands.md").read_text().replace("--live", "--alive"))
    done = check(page)
    assert done.returncode != 0
    assert "+- `--live`" in done.stdout

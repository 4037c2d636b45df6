"""The manual's examples work, its links lead somewhere, and it names all of the public API."""

import ast
import re
from urllib.parse import unquote, urlsplit

import pytest
from IPython.core.inputtransformer2 import TransformerManager

from tests.docs import shell
from tests.docs.manual import (
    GUIDES,
    NOTEBOOKS,
    PAGES,
    README,
    ROOT,
    anchors,
    blocks,
    cells,
    code_spans,
    links,
    name_of,
)
from tests.docs.reader import Reader, check_imports, imports

pytestmark = pytest.mark.slow

MEASUREMENTS = ROOT / "docs/measurements.md"
MODULES = {
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "src").rglob("*.py")
}


def broken_links(page):
    broken = []
    for link in links(page):
        url = urlsplit(link)
        if not url.scheme:
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            if not target.exists() or (url.fragment and url.fragment not in anchors(target)):
                broken.append(link)
    return broken


def documented_modules():
    """Goldgate's modules that an example imports, or that prose names by their dotted path."""
    named = set()
    for page in PAGES:
        named.update(re.findall(r"\bgoldgate(?:\.\w+)+", " ".join(code_spans(page))))
        for block in blocks(page):
            for module, name in imports(
                ast.parse(block.text if block.language == "python" else "")
            ):
                named.update([module, f"{module}.{name}"])
    return sorted(named & MODULES.keys())


def exported(module):
    """Read from the source, since a bridge cannot be imported without its library."""
    for node in ast.parse(MODULES[module].read_text(encoding="utf-8")).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            return ast.literal_eval(node.value)
    return []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_pages_examples_work(page, tmp_path):
    reader = Reader(tmp_path)
    reader.follow(page)
    assert page not in (README, *GUIDES) or reader.not_run == []


def test_the_site_lists_every_page():
    listed = re.findall(r'"([\w/-]+\.md)"', (ROOT / "zensical.toml").read_text())
    assert sorted(ROOT / "docs" / name for name in listed) == PAGES[1:]


def figures(page, pattern):
    prose = re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text(encoding="utf-8"))
    return set(re.findall(pattern, " ".join(prose.split())))


def test_the_readmes_figures_are_those_of_the_measurements():
    pattern = r"\d+ of \d+|\d+\.\d+(?:%| times)|0\.\d\d+|\d+%"
    assert len(figures(README, pattern)) > 5
    assert figures(README, pattern) - figures(MEASUREMENTS, pattern) == set()


def test_no_other_page_repeats_a_measurement():
    pattern = r"\d+ of \d+|\d+\.\d+(?:%| times)|0\.\d{3}"
    # Blame's threshold happens to equal a measured rate.
    measured = figures(MEASUREMENTS, pattern) - {"99.5%"}
    others = set(PAGES) - {README, MEASUREMENTS}
    assert [(name_of(p), f) for p in others for f in figures(p, pattern) & measured] == []


@pytest.mark.parametrize("page", [*PAGES, *NOTEBOOKS], ids=name_of)
def test_commands_named_in_prose_exist(page):
    for span in code_spans(page):
        if span.startswith("goldgate "):
            for arguments in shell.Line(span).goldgate_arguments:
                shell.check_mention(arguments)


@pytest.mark.parametrize("page", [*PAGES, *NOTEBOOKS, ROOT / "CONTRIBUTING.md"], ids=name_of)
def test_links_and_anchors_resolve(page):
    assert broken_links(page) == []


@pytest.mark.parametrize("module", documented_modules())
def test_the_manual_names_all_that_a_documented_module_exports(module):
    code = [text for page in PAGES for text in (*code_spans(page), *(b.text for b in blocks(page)))]
    words = set(re.findall(r"\w+", " ".join(code)))
    assert [name for name in exported(module) if name not in words] == []


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=name_of)
def test_a_tutorial_imports_only_what_is_public(notebook):
    for cell in cells(notebook, "code"):
        python = TransformerManager().transform_cell(re.sub(r"^%%writefile .*", "", cell))
        check_imports(ast.parse(python))

import subprocess
import sys
from fractions import Fraction

import pytest

from goldgate import InputError
from goldgate._util.registry import Registry
from tests.plugins import write_package

GROUP = "goldgate.test_shares"
HALF = "from fractions import Fraction\nshare = Fraction(1, 2)"


@pytest.fixture
def shares():
    return Registry("share", GROUP, Fraction, {"whole": f"{__name__}:WHOLE"})


WHOLE = Fraction(1)


@pytest.fixture
def install(tmp_path, monkeypatch):
    modules = []

    def install(package, name, source):
        modules.append(package.replace("-", "_"))
        entries = {GROUP: {name: f"{modules[-1]}:share"}}
        write_package(tmp_path, package, {modules[-1]: source}, entries)
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    for module in modules:
        sys.modules.pop(module, None)


def test_a_plugin_is_listed_without_being_imported_and_then_loaded(shares, install):
    install("acme-half", "half", HALF)
    assert shares.names() == ["whole", "half"]
    assert "half" in shares
    assert "third" not in shares
    assert "acme_half" not in sys.modules
    assert (shares.load("half"), shares.load("whole")) == (Fraction(1, 2), 1)


@pytest.mark.slow
def test_a_built_in_name_reads_no_entry_points():
    script = (
        "import sys; from goldgate._util.registry import Registry\n"
        "table = Registry('number', 'goldgate.numbers', float, {'pi': 'math:pi'})\n"
        "print('pi' in table, round(table.load('pi')), 'importlib.metadata' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["True", "3", "False"]


def test_an_unknown_name_is_offered_the_closest_plugin(shares, install):
    install("acme-half", "half", HALF)
    with pytest.raises(InputError, match=r"there is no share 'hlaf'. Did you mean 'half'\?"):
        shares.load("hlaf")


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import absent_library", "could not be loaded: ModuleNotFoundError"),
        ("raise SystemExit(0)", "could not be loaded: SystemExit"),
        ("other = 1", "could not be loaded: AttributeError"),
        ("share = 0.5", "is of type float, not Fraction"),
    ],
)
def test_a_broken_plugin_names_its_package_and_spares_the_others(shares, install, source, said):
    install("acme-bad", "bad", source)
    install("acme-half", "half", HALF)
    with pytest.raises(InputError, match=f"the share 'bad' of the package acme-bad {said}"):
        shares.load("bad")
    assert shares.load("half") == Fraction(1, 2)


def test_a_plugin_cannot_replace_a_built_in(shares, install):
    install("acme-whole", "whole", HALF)
    with pytest.warns(UserWarning, match="'whole' of the package acme-whole is not used"):
        assert shares.names() == ["whole"]
    assert shares.load("whole") == 1


def test_a_name_that_two_packages_claim_is_refused(shares, install):
    install("acme-one", "half", HALF)
    install("acme-two", "half", HALF)
    with pytest.raises(InputError, match="acme-one and acme-two each add a share 'half'"):
        shares.load("half")

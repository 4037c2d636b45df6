import pytest
from cryptography.fernet import InvalidToken
from hypothesis import given
from hypothesis import strategies as st

from goldgate.cluster import bundle
from goldgate.cluster.messages import decrypt, encrypt
from goldgate.core.errors import InputError
from goldgate.suite import load_suite
from tests.project import echo_cases


def pack(project, settings=""):
    project.suite("", echo_cases(1), settings)
    warnings = []
    suite = load_suite(project.folder)
    return bundle.bundle_suite(suite, (), warnings.append, in_place=False), warnings


def test_only_the_code_and_its_data_are_sent(project, monkeypatch):
    sent = ["data/prices.csv", "secrets.py"]
    kept = [".env", ".git/config", "env/pyvenv.cfg", "data/big/a.bin", "data/b.log", "account.json"]
    for name in (*sent, *kept, "secrets.yaml"):
        project.write(name, "text")
    (project.folder / "link").symlink_to(project.folder / ".env")
    monkeypatch.setenv("CLOUD_CREDENTIALS", str(project.folder / "account.json"))
    setup, warnings = pack(project, "cluster: {exclude: [data/big/, '*.log']}")
    assert [entry.name for entry in setup.entries] == ["app.py", "data", *sent]
    assert warnings[0].endswith("account.json, link, secrets.yaml")


def test_only_the_targets_variables_are_sent(project, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "judge's")
    monkeypatch.setenv("SHOP", "shop's")
    settings = """
        judge: {model: 'openai:x', api_key: '${JUDGE_KEY}'}
        options: {a: '${SHOP}', b: '${UNSET_HERE:-1}', c: '$${LITERAL}'}
    """
    setup, _ = pack(project, settings)
    assert setup.variables == {"SHOP": "shop's", "UNSET_HERE": None}
    assert "judge" not in setup.written
    assert "shop's" not in repr(setup)


@pytest.mark.parametrize(
    ("name", "value"), [("SHOP_API_KEY", "0123456789"), ("DATABASE", "postgres://me:pass@db/shop")]
)
def test_a_file_that_holds_a_secret_is_refused(project, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    project.write("config.ini", f"login = {value}")
    with pytest.raises(InputError, match=rf"config\.ini.*{name}") as raised:
        pack(project)
    assert value not in str(raised.value)


def test_a_folder_over_the_limit_is_refused_unread(project):
    with (project.folder / "index.bin").open("wb") as file:
        file.truncate(bundle.MOST_BYTES + 1)
    with pytest.raises(InputError, match=r"index\.bin"):
        pack(project)


def test_every_setting_that_a_driver_reads_is_sent(project):
    project.suite("def answer(query): ...", echo_cases(1))
    suite, read = load_suite(project.folder), set()
    settings = suite.settings

    class Noting:
        def __getattr__(self, name):
            read.add(name)
            return getattr(settings, name)

    suite.settings = Noting()
    suite.driver()
    assert read == set(bundle._DRIVER_SETTINGS)


def test_a_variable_to_pass_on_must_be_set(project):
    with pytest.raises(InputError, match="line 3: NOT_SET_HERE is not set"):
        pack(project, "cluster: {env: NOT_SET_HERE}")


@given(st.binary())
def test_sealing_hides_the_data_and_loses_none(data):
    data += b"\0" * 16
    sealed = encrypt(b"k" * 32, data)
    assert decrypt(b"k" * 32, sealed) == data
    assert data not in sealed
    with pytest.raises(InvalidToken):
        decrypt(b"o" * 32, sealed)

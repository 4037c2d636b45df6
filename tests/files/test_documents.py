import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.core.errors import InputError
from goldgate.files import line_of, read_document, read_json_lines, read_text, write_atomically
from goldgate.files.parsed_values import ParseError
from goldgate.files.yaml_text import dump_yaml, parse_yaml

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_usual_encoding_is_read(tmp_path, codec):
    path = tmp_path / "a.jsonl"
    text = '{"q": "café – 5 €"}\r\n\r\n{"q": "b"}\r\n'
    path.write_bytes(text.encode(codec))
    assert read_text(path) == text
    assert list(read_json_lines(path)) == [(1, {"q": "café – 5 €"}), (3, {"q": "b"})]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", b'{\n"a": 1,\n"a": 2}', "line 3: the key 'a' appears twice"),
        ("a.yaml", b"a: 1\nb: 2\na: 3", "line 3: the key 'a' appears twice"),
        ("a.json", b"[\n1,\n]", "not valid JSON"),
        ("a.yaml", b"a: 1\nb: c: d", "line 2: this is not valid YAML"),
        ("a.yaml", b"a: !!python/object/apply:os.getcwd []", "tag"),
        ("a.yaml", b"a: &a [*a]", "alias"),
        ("a.yaml", b"a: 1\n---\nb: 2", "second YAML document"),
        ("a.jsonl", b'{"a": 1}\n{oops\n{"a": 2}\n{"a"', "2 faults"),
        ("a.json", '\ufeff"déjà vu'.encode() + b'\xe9"', "Save it as UTF-8"),
        ("a.json", b"\x89PNG\r\n\x1a\n\0\0", "Save it as UTF-8"),
        pytest.param("a.yaml", BOMB.encode(), "aliases expand", id="aliases"),
        pytest.param("a.yaml", b"[" * 100_000, "nested", id="deep-yaml"),
        pytest.param("a.json", b"[" * 100_000, "nested", id="deep-json"),
        pytest.param("a.json", b"[" * 101 + b"]" * 101, "nested", id="just-too-deep"),
    ],
)
def test_a_bad_document_is_one_clear_error(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_document(tmp_path / name)


def test_a_missing_file_and_a_folder_are_input_errors(tmp_path):
    (tmp_path / "golden.csv").touch()
    with pytest.raises(InputError, match=r"Did you mean 'golden\.csv'"):
        read_text(tmp_path / "goldn.csv")
    with pytest.raises(InputError, match="folder"):
        read_text(tmp_path)


def test_yaml_keeps_what_people_meant():
    values = parse_yaml("[007, no, 12:30, 2024-01-02, 1_000, 1.10, 7, true, ~]")
    assert values == ["007", "no", "12:30", "2024-01-02", "1_000", 1.1, 7, True, None]
    assert str(values[5]) == "1.10"
    assert parse_yaml("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")["b"] == {"x": 1, "y": 3}


def test_the_line_of_a_key_or_of_its_nearest_parent(tmp_path):
    data = {"a": 1, "b": [{"c": 1}, {"c": 2, "d": 3}]}
    (tmp_path / "a.json").write_text(json.dumps(data, indent="\t"))
    (tmp_path / "a.yaml").write_text(dump_yaml(data))
    assert line_of(tmp_path / "a.json", ["b", 1, "d"]) == 9
    assert line_of(tmp_path / "a.yaml", ["b", 1, "d"]) == 5
    assert line_of(tmp_path / "a.yaml", ["b", "absent"]) == 2
    assert line_of(tmp_path / "absent.yaml", ["b"]) is None


def test_writing_keeps_the_mode_and_the_link(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    write_atomically(link, "new")
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o640)
    assert link.is_symlink()
    assert len(list(tmp_path.iterdir())) == 2


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=6,
    ),
    st.booleans(),
)
def test_yaml_reads_back_what_it_wrote(value, inline):
    assert parse_yaml(dump_yaml([value], inline=inline)) == [value]


@given(st.text("ab:-[]{}&*!|>'\"\n ,#<?"))
def test_any_text_parses_or_is_refused_plainly(text):
    with contextlib.suppress(ParseError):
        value = parse_yaml(text)
        assert parse_yaml(dump_yaml([value])) == [value]

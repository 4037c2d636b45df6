"""Files whose expectations could be dropped or garbled without a word."""

import openpyxl
import pytest

from goldgate.cases.writer import write_cases
from goldgate.core.errors import InputError

TEST = {"vars": {"query": "q"}, "assert": [{"type": "contains", "value": "a"}]}
CASE = {"query": "q", "expected_facts": "a"}


@pytest.mark.parametrize(
    ("document", "problem"),
    [
        ({"tests": [TEST], "scenarios": [{"tests": [TEST]}]}, "scenarios"),
        ({"tests": [TEST], "defaultTests": TEST}, "Did you mean 'defaultTest'"),
        ({"tests": [TEST], "default_test": TEST}, "Did you mean 'defaultTest'"),
        ({"tests": [TEST], "defaultTest": {"asserts": []}}, "Did you mean 'assert'"),
        ({"tests": [{"vars": {"q": "q"}, "asserts": []}], "defaultTest": TEST}, "'assert'"),
        ({"tests": [TEST], "assert": TEST["assert"]}, "not read beside"),
        ([{"query": "q", "expected_state": {}}], "nothing to check"),
        ([{**CASE, "turns": ["other"]}], "both a query and turns"),
        ([{**CASE, "expectedCity": "Rome"}], "columns: "),
    ],
)
def test_refused(load, document, problem):
    with pytest.raises(InputError, match=problem):
        load("cases.json", document)


def test_other_names_for_expectations(load):
    header = "query,forbidden_tools,expected_tool_calls,Expected Answer,expected_sources"
    (case,) = load("a.csv", f"{header},must_not_contain,should_decline\nq,rm,ls,A,d,x,y\n").cases
    assert (case.must_not_call, case.forbidden_facts, case.must_decline) == (("rm",), ("x",), True)
    assert (case.expected_tools[0].name, case.sources[0].id) == ("ls", "d")
    assert case.reference_answer == ("A",)


def test_an_unknown_expectation_is_repaired_by_mapping_it(load):
    with pytest.raises(InputError, match="looks like an expectation"):
        load("a.csv", "query,expected_facts,should_avoid,mustard\nq,a,b,c\n")
    (case,) = load("a.csv", columns={"should_avoid": "forbidden_facts"}).cases
    assert (case.forbidden_facts, case.metadata) == (("b",), {"mustard": "c"})


def test_ignoring_any_expected_tool_is_a_warning(load):
    text = "query,expected_tools\nq,get_stock\nr,get_stock|order\n"
    warning, partly = load("a.csv", text, defaults={"ignore_tools": ["get_*"]}).warnings
    assert "row 2: ignore_tools covers every expected tool" in warning
    assert "row 3: ignore_tools covers an expected tool (get_stock)" in partly
    text = "query,expected_tools\n" + "".join(f"q{n},get_stock|order\n" for n in range(25))
    *named, rest = load("a.csv", text, defaults={"ignore_tools": ["get_*"]}).warnings
    assert (len(named), rest.endswith("more cases: get_stock (5)")) == (20, True)


def test_a_line_break_in_a_cell_separates_items(load, tmp_path):
    text = 'query,forbidden_facts,must_not_call\nq,"foo\r\nunits|bar","a\nb"\nr,"[""x\\ny""]",\n'
    first, second = cases = load("a.csv", text).cases
    assert (first.forbidden_facts, first.must_not_call) == (("foo", "units", "bar"), ("a", "b"))
    assert second.forbidden_facts == ("x\ny",)
    write_cases(tmp_path / "b.csv", cases)
    assert load("b.csv").cases == cases


def test_excels_unicode_text(load):
    (case,) = load("a.txt", "query\texpected_facts\r\nq, é\t東京\r\n".encode("utf-16")).cases
    assert (case.query, case.expected_facts) == ("q, é", ("東京",))


@pytest.mark.parametrize(
    ("word", "codec"),
    [
        *(("質問,東京", "cp932"), ("q,パス", "cp932"), ("q,はい", "cp932"), ("q,東京", "euc_jp")),
        *(("q,密码", "gbk"), ("q,密碼", "big5"), ("q,서울", "euc_kr"), ("кто,да", "cp1251")),
    ],
)
def test_a_legacy_encoding_is_never_guessed_silently(load, word, codec):
    try:
        (said,) = load("a.csv", f"query,forbidden_facts\n{word}\n".encode(codec)).warnings
    except InputError as error:
        said = str(error)
    assert "Save it as UTF-8" in said


@pytest.mark.parametrize(
    ("query", "codec"),
    [
        ("注文を取り消したいです", "cp932"),
        ("我想取消我的订单", "gbk"),
        ("주문을 취소하고 싶어요", "euc_kr"),
        ("Как отменить заказ", "cp1251"),
    ],
)
def test_a_sentence_in_a_legacy_encoding_is_guessed_rightly(load, query, codec):
    golden = load("a.csv", f"query,forbidden_facts\n{query},a\n".encode(codec))
    assert (golden.cases[0].query, len(golden.warnings)) == (query, 1)


@pytest.mark.parametrize(
    "text", ["à", "Größe", "ação", "päättää", "« été »", "“é”", "20 °C – 5 €", "¿Él?", "þýða", "1ª"]
)
def test_western_text_is_read(load, text):
    assert load("a.csv", f"query,mentions\n{text},a\n".encode("cp1252")).cases[0].query == text


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (1 / 3, "0.00", "0.33"),
        (2.675, "0.00", "2.68"),
        (1 / 3, "0.0%", "33.3%"),
        (1250.499, '"$"#,##0.00', "1250.50"),
        (-2.5, "#,##0_);[Red](#,##0)", "-3"),
        (1.5, "0.0##", "1.5"),
        (7, "000", "007"),
        (0.125, "General", "0.125"),
    ],
)
def test_a_number_is_read_as_its_cell_shows_it(load, tmp_path, value, style, shown):
    book = openpyxl.Workbook()
    book.active.append(["query", "expected_facts"])
    book.active.append(["q", value])
    book.active["B2"].number_format = style
    book.save(tmp_path / "a.xlsx")
    assert load("a.xlsx").cases[0].expected_facts == (shown,)

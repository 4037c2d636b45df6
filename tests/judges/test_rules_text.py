import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.judges.rules.comparison import NumberIndex, ParsedText, states
from goldgate.text.sentences import sentences, windows
from goldgate.text.stems import stem


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. J. Smith paid $3.50 on Jan. 5.", "Was it enough?", "No!"],
        ["Use a tool, e.g. a saw.", "It opens at 9 a.m. on Monday."],
        ['He said "stop."', "She did.[1]", "See example.com."],
        ["A line that was\nwrapped goes on."],
        ["雨です。", "寒いです。"],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


def test_list_items_lose_their_markers_and_keep_their_signs():
    assert sentences("1. Open it\n- -3 degrees\nsize: 4\n\n---") == [
        "Open it",
        "-3 degrees",
        "size: 4",
    ]


@given(st.text(alphabet="ab ", max_size=200), st.integers(8, 50))
def test_windows_hold_every_short_word_whole(text, size):
    pieces = list(windows(text, size))
    assert all(len(piece) <= size and piece in text for piece in pieces)
    short = {word for word in text.split() if len(word) <= size // 4}
    assert short <= {word for piece in pieces for word in piece.split()}


@pytest.mark.parametrize(
    "forms", ["ship ships shipped shipping", "policy policies", "write wrote writer", "box boxes"]
)
def test_inflections_share_a_stem(forms):
    assert len({stem(form) for form in forms.split()}) == 1


@pytest.mark.parametrize("words", ["new news", "http https", "austria australia", "bus bu"])
def test_different_words_do_not(words):
    assert len({stem(word) for word in words.split()}) == 2


FIGURES = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "", "about ", "$", "-"]),
    st.sampled_from(["0.25", "25", "24.96", "25.04", "98", "100", "102.4", "1.8", "1824", "007"]),
    st.sampled_from(["", "", "%", " km", " m", " thousand", " crates"]),
)


@given(st.lists(FIGURES, max_size=8), FIGURES)
def test_looking_a_number_up_agrees_with_trying_every_number(figures, wanted):
    text = ParsedText.of(" ".join(f"We saw {figure}." for figure in figures))
    for term in ParsedText.of(f"We saw {wanted}.").terms:
        if term.kind == "number":
            assert text.has(term) == states(term, text.numbers)
            scaled = NumberIndex(text.numbers).states(term, {1e3})
            assert scaled == states(term, text.numbers, {1e3})

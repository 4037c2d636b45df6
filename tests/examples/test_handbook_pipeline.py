"""The parts of the handbook example's pipeline."""

import asyncio
import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate import InputError
from goldgate.examples.handbook.pipeline import neural
from goldgate.examples.handbook.pipeline.app import answer
from goldgate.examples.handbook.pipeline.bm25 import Bm25
from goldgate.examples.handbook.pipeline.chunks import cut
from goldgate.examples.handbook.pipeline.retriever import fused
from goldgate.examples.handbook.pipeline.words import FILLER, analyser
from tests.conftest import ROOT


def ask(query, **options):
    return asyncio.run(answer(query, **options))


def test_pages_are_read_as_people_keep_them(tmp_path):
    files = {
        "HR/Parking rules (2024).MD": "\ufeff# Parking\r\n\r\n- A permit\r\n  costs £9.".encode(),
        "notepad.txt": "The canteen closes at 14:00.".encode("utf-16"),
        "old.txt": "The café sells crêpes.".encode("cp1252"),
        "休暇.md": "有給休暇は二十日です。".encode(),
        "empty.md": b"",
        "logo.png": b"\x89PNG\0",
        ".git/notes.txt": b"A permit costs nothing.",
        "._old.txt": b"\0\5",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    for query, page, text in [
        ("What does a permit cost?", "HR/Parking rules (2024).MD", "A permit costs £9."),
        ("When does the canteen close?", "notepad.txt", "The canteen closes at 14:00."),
        ("Who sells crêpes?", "old.txt", "The café sells crêpes."),
        ("有給休暇は", "休暇.md", "有給休暇は二十日です。"),
    ]:
        run = ask(query, docs=tmp_path)
        assert (run.answer, run.citations) == (text, [f"{page}#1"])
        assert [context.document for context in run.contexts] == [page]


def test_chunks_carry_the_headings_above_them():
    page = (
        "---\ntitle: 'Site guide'\n---\nIntro.\n\nDoors\n-----\n\n### Codes\n\n"
        "See **the** [list](http://x/y).\n```\n# not a heading\n```\n## Keys\n1. Ask.\n2. Sign."
    )
    assert [chunk.text for chunk in cut("a.md", page, most_words=50, headers=True)] == [
        "Site guide\nIntro.",
        "Site guide > Doors > Codes\nSee the list. # not a heading",
        "Site guide > Keys\nAsk. Sign.",
    ]
    assert cut("a.md", page, most_words=50, headers=False)[2].text == "Keys Ask. Sign."


@given(st.lists(st.sampled_from(["Ab", "cd.", "ef", "Gh!", "\n\n"])), st.integers(1, 9))
def test_chunks_keep_every_word_and_their_size(words, most):
    page = " ".join(words)
    chunks = [chunk.text.split() for chunk in cut("a.txt", page, most_words=most, headers=False)]
    assert [word for chunk in chunks for word in chunk] == page.split()
    assert all(0 < len(chunk) <= most for chunk in chunks)


def test_the_stemmer_agrees_with_snowballs_porter():
    reference = pytest.importorskip("Stemmer").Stemmer("porter")
    text = " ".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    words = sorted(set(re.findall("[a-z]{3,}", text.lower())))
    assert len(words) > 1000
    terms, kept = analyser("porter"), [word for word in words if word not in FILLER]
    assert [word for word in kept if terms(word) != [reference.stemWord(word)]] == []
    assert terms("5 ms piñatas") == ["5", "ms", "piñatas"]


def test_another_language_is_stemmed_only_on_request(tmp_path):
    (tmp_path / "a.txt").write_text("Wohnungen", encoding="utf-8")
    assert ask("Wohnung", docs=tmp_path).declined
    assert not ask("Wohnung", docs=tmp_path, stemmer="german").declined


def test_bm25_favours_rare_terms_and_short_texts():
    index = Bm25([["a", "b", "x"], ["a"], ["b", "c"], ["a", "y"]])
    scores = index.search(["a", "c"], 3)
    assert list(scores) == [2, 1, 3]
    rare, common = math.log(1 + 3.5 / 1.5), math.log(1 + 1.5 / 3.5)
    assert scores[2] == pytest.approx(rare / (rare + common))


def test_fusion_orders_by_rank_and_keeps_the_best_score():
    merged = fused([{1: 0.9, 2: 0.1}, {3: 0.8, 2: 0.3}])
    assert list(merged.items()) == [(2, 0.3), (1, 0.9), (3, 0.8)]


def test_top_k_and_min_score_bound_the_contexts():
    query = "How many days of paid holiday do I have?"
    scores = [context.score for context in ask(query, top_k=6).contexts]
    assert len(scores) == 6
    assert len(ask(query, top_k=6, min_score=scores[1]).contexts) == 2
    assert ask("Paid sabbatical?", min_score=0.9).model_calls == []
    assert ask(query, generate=False).answer is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top_k": 0}, "`top_k` cannot be 0"),
        ({"min_score": 7}, "`min_score` cannot be 7"),
        ({"docs": "nowhere"}, "no such folder"),
        ({"docs": "pipeline"}, "no page with text"),
        ({"prompt": "none.txt"}, "prompt cannot be read"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        ask("holiday", **options)


def test_the_models_find_a_paraphrase_and_their_outputs_are_kept(tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    for name in (neural.EMBEDDER, neural.RERANKER):
        if not isinstance(hub.try_to_load_from_cache(name, "model.safetensors"), str):
            pytest.skip(f"{name} has not been downloaded")
    monkeypatch.setattr(neural, "CACHE", tmp_path / "cache.sqlite")
    query = "Whom should I call when I am unwell?"
    assert ask(query).contexts == []
    found = ask(query, dense=True, rerank=True).contexts
    assert found[0].document == "sickness.md"
    assert 1 > found[0].score > found[1].score > 0
    monkeypatch.setattr(neural, "_model", None)
    assert ask(query, dense=True, rerank=True).contexts == found

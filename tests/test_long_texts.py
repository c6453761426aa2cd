"""A long text is cut into the same windows as its parts, in memory that is a small multiple of its size."""

import re
import tracemalloc
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import make_encoder, make_records

from mrc_ere import new_model, windows_mrc_ere

PROSE = " ".join(record["text"] for record in make_records(50))
WORDS = ["Mira", "Norvane's", "unheard-of", "Köln", "北京", "👩‍🚀", "\ud800", "\u0301", "\ufffd", "(", ".", ",", "\n\n"]


@pytest.fixture(scope="module", params=["bert", "roberta", "deberta-v2"])
def builder(request, tmp_path_factory):
    encoder = make_encoder(tmp_path_factory.mktemp("encoder"), request.param)
    return new_model(make_records(8), encoder, head_size=16).window_builder


@settings(max_examples=40)
@given(st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join))
def test_windows_do_not_depend_on_where_a_passage_ends(builder, text):
    def reading():
        return [(w.units, w.piece_ids, w.alignment.tolist(), w.owned) for w in builder.windows(text)]

    at_once = reading()
    with patch.object(windows_mrc_ere, "_PASSAGE", re.compile(r" [^ ]*")):
        assert reading() == at_once


@pytest.mark.parametrize("text", [PROSE * 30, "x" * 50_000, "a " + "北" * 45_000 + " b"], ids=["prose", "word", "han"])
def test_passages_are_short_and_miss_nothing(text):
    passages = windows_mrc_ere._PASSAGE.findall(text)
    assert "".join(passages) == text
    assert max(map(len, passages)) <= 20_000
    assert all(passage.startswith(" ") or " " not in text[2:-2] for passage in passages[1:])


def test_cutting_takes_few_bytes_for_each_character(extract):
    text = PROSE * (100_000 // len(PROSE))
    tracemalloc.start()
    try:
        windows = extract.model.window_builder.windows(text)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert windows[-1].owned.stop == len(text)
    assert peak < 50 * len(text)

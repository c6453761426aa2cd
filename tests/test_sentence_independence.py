"""A sentence is read in the same way whatever stands before or after it."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import make_records

from mrc_ere.text_mrc_ere import respace, sentence_starts, split_units
from mrc_ere.windows_mrc_ere import WindowBuilder

SENTENCES = [record["text"] for record in make_records(16)] + [
    "Lima-based Kestrel Airways employs Ana and Tomas Berg.",
    "Contact : press office.",
    "Holt , 41 , of Boise , works for Norvane's rival.",
    "Yes , it is ( or was ) so , he said .",
    "Mira Holt joined\nNorvane in Oslo.",
    "Norvane Appoints New CFO\nNorvane has named Mira Holt as chief financial officer.",
    "Greta works for Yahoo! Japan, on C++ code.",
]
texts = st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=3).map("\n".join)


def reading(builder, text):
    return [(w.quote(0, len(w) - 1), w.piece_ids, w.alignment.tolist(), w.whole_tokens) for w in builder.windows(text)]


@given(texts, texts)
def test_joined_texts_keep_their_sentences_and_spacing(first, second):
    joined = f"{first}\n{second}"
    later = [len(first) + 1 + start for start in sentence_starts(second)]
    assert sentence_starts(joined) == sentence_starts(first) + later
    apart = [respace(text, split_units(text))[0] for text in (first, second)]
    assert respace(joined, split_units(joined))[0] == "".join(apart)


@given(texts, texts)
def test_joined_texts_keep_their_windows(extract, first, second):
    config = type(extract.model.config).from_dict({**extract.model.config.to_dict(), "whole_tokens": True})
    builder = WindowBuilder(extract.tokenizer, config)
    assert reading(builder, f"{first}\n{second}") == reading(builder, first) + reading(builder, second)


@settings(max_examples=30)
@given(texts, st.sampled_from(SENTENCES), st.sampled_from([" ", "\n", "\n\n"]))
def test_appending_a_sentence_changes_no_earlier_triple(extract, text, appended, space):
    def scores(record):
        return {
            (r["head"]["start"], r["head"]["end"], r["label"], r["tail"]["start"], r["tail"]["end"]): r["score"]
            for r in record["relations"]
            if max(r["head"]["end"], r["tail"]["end"]) <= len(text)
        }

    assert scores(extract(text + space + appended)) == pytest.approx(scores(extract(text)), abs=1e-3)


@pytest.mark.parametrize("part", ["A\n", "1. ", 'Inc. "A', ".[1]", " ", "\n ", "A, ", "a", "C+", ". ' ", "!)"])
def test_time_grows_with_the_text_and_no_faster(part):
    def seconds(repeats):
        text, started = "A" + part * repeats, time.process_time()
        respace(text, split_units(text))
        return time.process_time() - started

    assert seconds(10_000) < 30 * seconds(1_000) + 0.05

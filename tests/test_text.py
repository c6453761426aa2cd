import textwrap
from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrc_ere.text_mrc_ere import find_sentences, is_tokenised, respace, signs_of_tokenising, split_units
from mrc_ere.windows_mrc_ere import cut_windows, find_seams


def units_of(text):
    return [text[start:end] for start, end in zip(*split_units(text), strict=True)]


def sentences_of(text):
    units = split_units(text)
    return [text[units.starts[a] : units.ends[b - 1]] for a, b in pairwise(find_sentences(text, units))]


def test_marks_and_unspaced_characters_are_units():
    assert units_of("U.S.-made 北京x2 e\u0301a 👩‍🚀!") == [*"U.S.-", "made", "北", "京", "x2", "e\u0301a", "👩‍🚀", "!"]


@given(st.text())
def test_units_are_ordered_and_miss_no_letter(text):
    units = split_units(text)
    assert all(end <= start for end, start in zip(units.ends, units.starts[1:], strict=False))
    covered = {index for start, end in zip(*units, strict=True) for index in range(start, end)}
    assert all(index in covered for index, character in enumerate(text) if character.isalnum())


@given(st.text(" \n\r.,'s(-aé北😀"))
def test_respacing_keeps_every_unit(text):
    spaced, starts = respace(text, split_units(text))
    assert [spaced[start : start + len(unit)] for start, unit in zip(starts, units_of(text), strict=True)] == units_of(
        text
    )


def test_tokenised_and_wrapped_text_reads_like_prose():
    prose = "Holt's firm (Norvane Corp.), a well-known one, paid $5."
    tokenised = "Holt 's firm ( Norvane Corp. ) , a well-known one , paid $ 5 ."
    wrapped = textwrap.fill(prose, 38).replace("\n", "\r\n")
    assert "well-\r\n" in wrapped
    assert len({respace(text, split_units(text))[0] for text in (prose, tokenised, wrapped)}) == 1


def test_a_stop_that_tokenising_missed_differs_from_an_ordinary_one():
    texts = ["Holt, of Boise.", "Holt , of Boise .", "Holt , of Boise.", "Holt , of Calif."]
    assert [respace(text, split_units(text))[0][9:] for text in texts] == [" Boise.", " Boise.", " Boise .", " Calif."]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. R. Holt joined Norvane Corp. in the U.S. Senate.", "She left."],
        ["She moved to Calif.", "The firm stayed."],
        ['He said "Go!"', "It cost 3.5 million."],
        ["A line that\nwraps here.", "Next one ?", "Yes ."],
        ["He lives in Buffalo, N.Y.", "Ana does not."],
        ["OSLO (AP)", "Holt told The Associated Press of steel doped with As and tin."],
        ["Results for 2024", "The firm grew."],
        ["他来了。", "她走了！"],
        ["Mira Holt works for Norvane Inc.", '"Tomas Berg lives in Oslo."'],
        ["She moved to the U.S.", "“We won,” said Ana."],
        ['John F. "Jack" Holt of Norvane Inc. ("Norvane") ran the U.S. "Star Wars" project.'],
        ["She joined Norvane Inc.", "Mr. Berg did not.", "He joined Altix Ltd.", "Prior to that he taught."],
        ["Mira Holt works for Yahoo! Japan in Tokyo.", "Yum! Brands and Guess? Inc. do not."],
        ["She works for Norvane Inc.", "Tomas Berg lives in Oslo.", "He told the SEC.", "Ana met Li Ng.", "Li left."],
        ["A letter from Norvane Inc. Chairman Berg said that the Altix Corp. Savings Plan was closed on Mar. 5."],
        ["She loves Oslo!", "It is home.", "What a day!", "Ana agreed."],
        ["Kestrel Intl. Airways bought Altix Mfg. Group, Natl. Steel and NORVANE CORP. HOLDINGS."],
        ["She was born in 1970.[1][2]", "Her father was not. [3]", "Ana was."],
        ["1. Results are good.", "She was 41.", "Ana was not."],
    ],
)
def test_sentences(sentences):
    assert sentences_of(" ".join(sentences)) == sentences


@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \n  "])
@pytest.mark.parametrize(
    "lines",
    [
        ["Norvane Appoints New CFO", "Norvane has named Mira Holt as chief financial officer."],
        ["Norvane Appoints New Finance Chief", "Norvane named Mira Holt."],
        ["Shipping firm finds a buyer", "By Ana Ruiz", "OSLO - Altix agreed on Monday to buy Norvane for $5 million."],
        ["Board of Directors", "Mira Holt, Chair", "Tomas Berg, chief executive", "Ana Ruiz, Altix Inc.", "Li Wen"],
        ["Norvane Buys Altix", "Tomas Berg lives in Oslo."],
        ["Mira Holt works for Norvane", "Tomas Berg lives in Oslo", "Ana Ruiz was born in Lima"],
        ["Mira Holt, Norvane", "Tomas Berg, Altix"],
        ["Directors", "• Mira Holt of Norvane", "• a seat for the staff"],
        ["- bought Altix", "- sold Norvane"],
        ["Directors", "1. Mira Holt", "2. Tomas Berg"],
    ],
)
def test_headlines_and_items_of_a_list_are_sentences(lines, line_end):
    assert sentences_of(line_end.join(lines)) == lines


def test_hard_wrapping_changes_no_sentence():
    sentences = [
        "Norvane Chief Executive Mira Holt met Altix Chairman Tomas Berg in Cape Town on May 12.",
        "Kestrel Airways employs Ana Ruiz, Ben Cole, Li Wen, Omar Reyes and Greta Lind.",
        "Bluefield Labs - a Turin firm - hired Dr. Piet Maas in 2019.",
    ]
    for width in range(30, 120):
        wrapped = textwrap.fill(" ".join(sentences), width)
        assert [" ".join(sentence.split()) for sentence in sentences_of(wrapped)] == sentences, width


def test_signs_that_belong_to_a_name_are_in_its_unit():
    assert units_of("C++, C# and Disney+ (C++11)") == ["C++", ",", "C#", "and", "Disney+", "(", "C++", "11", ")"]
    assert units_of("a+b 50+ Ctrl+C item#") == ["a", "+", "b", "50", "+", "Ctrl", "+", "C", "item", "#"]
    assert respace("in .NET", split_units("in .NET"))[0] == " in .NET"


@pytest.mark.parametrize(
    ("text", "tokenised"),
    [
        ("Holt , 41 , left Boise.", True),
        ("Holt 's firm left .", True),
        ("Ana left . Holt stayed .", True),
        ("Contact : press office ; Oslo.", False),
        ("Seattle-based Kestrel hired Ana , and Tomas Berg.", False),
        ("Seattle-based Kestrel hired Tomas Berg .", False),
        ("Kestrel . . . hired Tomas Berg.", False),
        ("Kestrel hired Tomas Berg. Holt , 41 , left .", False),
    ],
)
def test_only_strong_evidence_makes_text_tokenised(text, tokenised):
    units = split_units(text)
    assert is_tokenised(signs_of_tokenising(text, units, find_sentences(text, units))) == tokenised


def test_a_blank_line_ends_a_sentence():
    assert sentences_of("Title\r\n\r\nbody text") == ["Title", "body text"]


@given(
    st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=30), max_size=12), st.integers(5, 40), st.integers(1, 6)
)
def test_windows_cover_every_unit_within_their_limits(sentences, max_size, max_sentences):
    bounds = [0, *accumulate(map(len, sentences))]
    cumulative = [0, *accumulate(size for sentence in sentences for size in sentence)]
    windows = cut_windows(bounds, cumulative, max_size, max_sentences)
    seams = find_seams(windows)
    assert seams[0] == 0 and seams[-1] == bounds[-1]
    for (first, stop), (owned_first, owned_stop) in zip(windows, pairwise(seams), strict=True):
        assert first <= owned_first <= owned_stop <= stop
        assert cumulative[stop] - cumulative[first] <= max_size
        assert sum(first < bound < stop for bound in bounds) < max_sentences


def test_windows_of_several_sentences_overlap():
    assert cut_windows([0, 2, 4, 6, 8], range(9), 100, 3) == [(0, 6), (4, 8)]

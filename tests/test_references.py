import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from marked import marked

from mrc_ere.records_mrc_ere import Span
from mrc_ere.references_mrc_ere import fullest_name, merge_names


def read(markup):
    record = marked(markup)
    return record["text"], [Span.of(entity) for entity in record["entities"]]


@pytest.mark.parametrize(
    ("markup", "referents"),
    [
        ("<Alan Pruitt|p> met <Ana Ruiz|p>. <Alan P.|p> left, and <Pruitt, Alan|p> stayed.", [0, 1, 0, 0]),
        ("<John Henry Dearle|p>, or <J. H. Dearle|p>, hired <Zack de la Rocha|p>. <De la Rocha|p> left.", [0, 0, 1, 1]),
        ("<John Holt|p> works for Norvane. <Mrs Holt|p> was born in Lima.", [0, 1]),
        ("<John Holt|p> works for Norvane. Mrs <Holt|p> was born in Lima, and Mr. <Holt|p> in Oslo.", [0, 1, 0]),
        ("<Quill Holt|p> works for Norvane. <Mrs Holt|p> was born in Lima.", [0, 1]),
        ("<Quill Holt|p> works for Norvane. She is 41. <Mrs Holt|p> was born in Lima.", [0, 0]),
        ("<Mira Holt|p> works for Norvane. Her husband, <Mr. Holt|p>, works for Altix.", [0, 1]),
        ("<Mira Holt|p> works for Norvane. <Mr. Holt|p> works for Altix.", [0, 1]),
        ("<John Holt|p> works for Norvane. His father, <Dr. Holt|p>, works for Altix.", [0, 1]),
        ("<John Holt|p> and <Mira Holt|p> met. <Ms. Holt|p> spoke, and <Mr. Holt|p> left.", [0, 1, 1, 0]),
        ("<John Holt Jr.|p> succeeded <John Holt|p>.", [0, 1]),
        ("<George H. W. Bush|p> wrote to <George W. Bush|p>.", [0, 1]),
        ("<Mira Holt|p> also called <Tomas Berg|p>, who is also called <Tom|p>.", [0, 1, 1]),
        (
            "In <2019|d> (or <2020|d>), <Altix|o> (then <Bluefield|o>) left the <US|l> for <Upper Silesia|l>.",
            [0, 1, 2, 2, 3, 4],
        ),
        ("<Norvane Labs|o> is a unit of <Norvane|o>.", [0, 1]),
        ("<Norvane Labs|o> belongs to <Norvane|o>.", [0, 1]),
        ("<Norvane Labs|o> grew. <Norvane|o> did not. The labs are a branch of <Norvane|o>.", [0, 1, 1]),
        ("<Norvane Labs Inc.|o> grew. <Norvane Inc.|o> did not.", [0, 1]),
        ("<Lima University Press|o> grew. <Lima University|o> did not.", [0, 1]),
        ("The <Supreme Court of Peru|o> met. The <Supreme Court|o> ruled.", [0, 0]),
        ("<NVX Holdings|o> grew. <NVX|o> then bought Altix.", [0, 0]),
        ("She left the <University of Tartu|o>. At <Tartu|o> she had taught law.", [0, 0]),
        ("The <Lima Port Authority|o> [<LP|o>] met.", [0, 0]),
        ("<Altix|o>, formerly <Bluefield|o>, grew.", [0, 0]),
        ("<Altix|o>, formerly <Norvane|o>'s rival, bought <Kestrel|o> (now <Bluefield|o>'s partner).", [0, 1, 2, 3]),
        ("<Altix|o>, also known as <Bluefield|o> or <Blue|o>, may buy <Kestrel|o> or <Norvane|o>.", [0, 0, 0, 1, 2]),
        ("<Jon Eric Holt|p> died. His son <Jon|p> took over.", [0, 1]),
        ("<Holt|p> died. His wife, <Mira Holt|p>, took over.", [0, 1]),
        ("<Holt|p> resigns\n\n<Mira Holt|p> has resigned. A son of <Holt|p> takes over.", [0, 0, 0]),
        ("She has a son, <Jon Holt|p>, and a niece. Her son <Jon|p> is a pilot.", [0, 0]),
        ("<Mira Holt|p> is a grandchild of <Jon Holt|p>. <Holt|p> studied law.", [0, 1, 0]),
        ("<Ice Inc.|o> sued <Iberian Coal Exports|o>.", [0, 1]),
        ("<Carol I|p> reigned before <Carol II|p>.", [0, 1]),
        ("<Mira Holt|p> is the daughter of <Jon Holt|p>. <Holt|p> studied law.", [0, 1, 0]),
        ("<Mira Holt|p> debated <Jon Holt|p>. <Holt|p> won.", [0, 1, 2]),
        ("<Antônio Lisboa|p>, better known as <Aleijadinho|p>, carved. <Arjuna|p> (Sanskrit: <अर्जुन|p>)", [0, 0, 1, 1]),
        ("<She|p> met <Mira Holt|p>, and <she|p> left.", [0, 1, 2]),
        (
            "<IntercontinentalExchange|o> grew. <ICE|o> bought <IBM|o>, or <International Business Machines|o>.",
            [0, 0, 1, 1],
        ),
        ("<ENASA|o> (<Empresa Nacional de Autocamiones S.A.|o>) and <Altix|o> (<NYSE|o>)", [0, 0, 1, 2]),
        ("<Norvane|o>, <Norvane Inc.|o> and <Norvane® Corporation|o>", [0, 0, 0]),
        ("<Liberty Mutual|o> hired Mira Holt. <Liberty|o>, the Denver cable group, bought Altix.", [0, 1]),
        ("<Liberty Mutual|o> hired Mira Holt. <Liberty|o> then bought Altix.", [0, 0]),
        ("<Norvane Corp.|o> grew. <Norvane|o>, a shipping firm, bought Altix.", [0, 0]),
        ("<Nintendo|o> sells through <Nintendo Australia|o>.", [0, 1]),
        ("The <Utah Jazz|o> lost, said the <Bank of Lima|o>. The <Jazz|o> thanked the <Bank|o>.", [0, 1, 0, 1]),
        ("<Lima|l> is no <Lima|o>, and <lung cancer|disease> is one <cancer|disease>.", [0, 1, 2, 3]),
    ],
)
def test_which_names_of_a_text_are_one(markup, referents):
    assert merge_names(*read(markup)) == referents


def test_a_relation_keeps_two_names_apart():
    text, spans = read("<Norvane Labs|o> grew. It belongs to <Norvane|o>.")
    assert (merge_names(text, spans), merge_names(text, spans, [(spans[0], spans[1])])) == ([0, 0], [0, 1])


@pytest.mark.parametrize(
    ("markup", "fullest"),
    [
        ("<She|p> <Holt|p> <MIRA HOLT|p> <President Mira Holt|p> <Mira Holt|p> <Mira H.|p>", "Mira Holt"),
        ("<Holt|p> <Mrs Holt|p>", "Mrs Holt"),
        ("<They|o> <3M|o>", "3M"),
        ("<TopCoder®, Inc.|o> <TopCoder|o> <TopCoder, Inc.|o>", "TopCoder, Inc."),
    ],
)
def test_the_fullest_name(markup, fullest):
    text, spans = read(markup)
    assert fullest_name(text, spans).quote(text) == fullest


PIECES = [*"Mira Holt Mr. Mrs H. Inc. & the Jr. HM ® ( ) , . 's she 北京 é".split(), " ", "also known as", "wife"]


@given(
    st.lists(
        st.tuples(
            st.lists(st.sampled_from(PIECES), min_size=1, max_size=4), st.sampled_from("pol"), st.sampled_from(PIECES)
        )
    )
)
def test_any_mentions_get_referents_counted_from_zero(mentions):
    text, spans = read(" ".join(f"<{' '.join(words)}|{label}> {after}" for words, label, after in mentions))
    referents = merge_names(text, spans)
    assert list(dict.fromkeys(referents)) == list(range(len(set(referents)))) and len(referents) == len(spans)
    assert len({(referent, span.label) for referent, span in zip(referents, spans, strict=True)}) == len(set(referents))


def test_thousands_of_namesakes_take_no_longer_than_others():
    def seconds(name):
        text, spans = read(" and ".join(f"<{name.format(number)}|p>" for number in range(3000)))
        started = time.process_time()
        assert len(set(merge_names(text, spans))) == 3000
        return time.process_time() - started

    assert seconds("Mira{0} Holt") < 20 * seconds("Ana{0} Ruiz{0}")

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import make_records

from mrc_ere import text_mrc_ere
from mrc_ere.text_mrc_ere import are_english, foreign_language

FOREIGN = {
    "German": "Mira Holt arbeitet seit 2019 bei Norvane in Hamburg.",
    "Spanish": "Norvane tiene su sede en Madrid y fue fundada en 1924.",
    "Dutch": "Altix is gevestigd in Amsterdam en werd in 1864 opgericht.",
    "Russian": "Мира Холт работает в компании Norvane в Москве.",
    "Chinese": "林文在北京的一家航运公司工作。",
}
ENGLISH = "Tomas Berg works for Altix in Oslo, where he runs sales."


@pytest.mark.parametrize(("name", "text"), FOREIGN.items())
def test_a_sentence_or_a_book_in_another_language_is_named(name, text):
    assert foreign_language(text, ["en"]) == foreign_language(f"{text}\n" * 100_000, ["en"]) == name
    assert foreign_language(text, ["de", "es", "nl", "ru", "zh"]) is None


def test_english_is_foreign_to_a_german_model():
    assert foreign_language(ENGLISH, ["de"]) == "English"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Guten Tag!",
        "Jan van der Berg, Maria de la Cruz, Ursula von der Heide, Jean de la Fontaine, Piet van den Broek",
        "Norvane Football Club (Thai: สโมสรฟุตบอลเมืองกรุง) plays in Chonburi.",
        "Q1 | 12.5 | 14.1\nQ2 | 13.0 | 15.2",
        "lol omg @mira u gotta see dis #norvane http://example.org/der/die/das",
        f"Mira Holt works for Norvane. {FOREIGN['German']}",
        f"{FOREIGN['German']} " * 500 + "Mira Holt works for Norvane. " * 500,
    ],
    ids=lambda text: text[:20],
)
def test_short_mixed_or_doubtful_text_is_read(text):
    assert foreign_language(text, ["en"]) is None


@given(st.text(st.characters(exclude_categories=())))
def test_no_text_is_turned_away_by_a_model_of_any_or_an_unknown_language(text):
    assert foreign_language(text, []) is foreign_language(text, ["en", "xx"]) is None


def test_without_the_library_everything_is_read(monkeypatch):
    monkeypatch.setattr(text_mrc_ere, "_load_identifier", lambda: None)
    assert foreign_language(FOREIGN["German"], ["en"]) is None


@pytest.mark.parametrize(
    "pattern", ["{} woont in Utrecht.", "{} werkt bij Altix.", "{} wohnt in Bonn.", "{}在北京工作。"]
)
def test_a_data_set_of_short_sentences_is_told_from_english(pattern):
    foreign = [pattern.format(name) for name in ("Jan Maas", "Anna Bakker", "Peter Lind", "Eva Smit")] * 5
    english = [record["text"] for record in make_records(40)]
    assert not are_english(foreign) and not are_english(english[:20] + foreign)
    assert are_english(english) and are_english([*english, foreign[0]])

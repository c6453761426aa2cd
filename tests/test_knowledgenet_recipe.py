from mrc_ere.recipes.general.knowledgenet import corrected


def correct(text, mentions, annotated, facts, guesses=()):
    """`mentions` has a type and a referent for some words, which are a reference if in lower case."""

    def place(words):
        return {"text": words, "start": text.index(words), "end": text.index(words) + len(words)}

    spans = {words: {**place(words), "label": label, "referent": n} for words, (label, n) in mentions.items()}
    found = {
        "entities": [span for words, span in spans.items() if not words.islower()],
        "references": [span for words, span in spans.items() if words.islower()],
        "relations": [{"head": spans[h], "label": label, "tail": spans[t], "score": s} for h, label, t, s in guesses],
    }
    listed = [{"property": annotated, "subject": place(one), "object": place(other)} for one, other in facts]
    return corrected({"text": text, "annotated_properties": [annotated], "facts": listed}, found)


def facts_of(record):
    return [(r["head"]["text"], r["label"], r["tail"]["text"]) for r in record["relations"]]


def test_a_fact_that_is_listed_for_every_mention_is_kept_once_on_the_name():
    text = "Norvane Group (NVG), which is in Oslo, sold its mill."
    mentions = {"Norvane Group": ("organization", 0), "NVG": ("organization", 1), "its": ("organization", 0)}
    record = correct(text, mentions, "HEADQUARTERS", [(head, "Oslo") for head in ("Norvane", "NVG", "which", "its")])
    assert facts_of(record) == [("Norvane Group", "based in", "Oslo")]
    assert ("Oslo", "location") in [(entity["text"], entity["label"]) for entity in record["entities"]]
    assert "based in" not in record["unannotated"] and "owned by" in record["unannotated"]


def test_the_model_chooses_between_the_labels_of_one_property():
    mentions = {"Ana": ("person", 0), "Rovers": ("organization", 1)}
    guesses = [("Ana", "member of", "Rovers", 0.2), ("Ana", "works for", "Rovers", 0.1)]
    record = correct("Ana joined Rovers.", mentions, "EMPLOYEE_OR_MEMBER_OF", [("Ana", "Rovers")], guesses)
    assert facts_of(record) == [("Ana", "member of", "Rovers")]


def test_an_omitted_triple_is_false_only_if_the_property_covers_all_of_its_label():
    mentions = {"Ana": ("person", 0), "Oslo": ("location", 1)}
    denied = correct("Ana grew up in Oslo.", mentions, "PLACE_OF_BIRTH", [], [("Ana", "born in", "Oslo", 0.9)])
    assert denied["relations"] == [] and "born in" not in denied["unannotated"]
    assert not correct("Ana grew up in Oslo.", mentions, "PLACE_OF_RESIDENCE", [], [("Ana", "lives in", "Oslo", 0.9)])


def test_a_fact_that_fits_no_mention_leaves_its_label_unannotated():
    mentions = {"Ana": ("person", 0), "Tide": ("other", 1), "Altix": ("organization", 2)}
    assert not correct("Ana founded Tide and Altix.", mentions, "FOUNDED_BY", [("Tide", "Ana"), ("Altix", "Ana")])

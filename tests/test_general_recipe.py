import random

import pytest
from samples import span, triples

from mrc_ere import InputError
from mrc_ere.recipes.general import FOLDER, table
from mrc_ere.recipes.general.coreference import Passage, _parse_gum, cluster_of, with_clusters
from mrc_ere.recipes.general.corpus import split_written
from mrc_ere.recipes.general.markup import read_attributes, read_markup
from mrc_ere.recipes.general.match_writer import MatchWriter
from mrc_ere.recipes.general.open_labels import parse_open_labels
from mrc_ere.recipes.general.open_sources import from_markup
from mrc_ere.recipes.general.standoff import parse_invented, read_invented, read_passage
from mrc_ere.recipes.general.wikipedia import docred_sentences, relabel, untokenise
from mrc_ere.recipes.general.wordings import kindred_wordings, wordings


def parse(tmp_path, line):
    (tmp_path / "lines.txt").write_text(f"# group\n{line}\n")
    return next(read_markup(tmp_path / "lines.txt"))


def test_every_written_triple_can_be_asked_and_fits_its_label():
    # As trained labels these three are for organizations. Between people or countries, only matches ask for them.
    wider_in_matches = {"competitor of", "partner of", "supplies"}
    shown = {label: r for label, r in table("labels")["relations"].items() if label not in wider_in_matches}
    for record in (record for part in split_written() for record in part):
        assert {triple["label"] for triple in record["relations"] + record["unstated"]} <= wordings().keys()
        for triple in (triple for triple in record["relations"] if triple["label"] in shown):
            assert all(triple[side]["label"] in shown[triple["label"]][side] for side in ("head", "tail")), record[
                "text"
            ]


def test_markup_errors_name_the_line(tmp_path):
    with pytest.raises(InputError, match=r"line 2.*mark that the sentence lacks"):
        parse(tmp_path, "[Ana|P] left. :: P works for C")


def test_an_attribute_belongs_to_the_entity_before_it_or_else_to_the_first(tmp_path):
    (tmp_path / "lines.txt").write_text("[Deaf|disability] [Ana|P] is a [Quaker|faith], [Li|P2] a [Sikh|faith2].")
    expected = {("Ana", "disability", "Deaf"), ("Ana", "faith", "Quaker"), ("Li", "faith", "Sikh")}
    assert triples(next(read_attributes(tmp_path / "lines.txt"))) == expected


def drawn_matches(sentences, kindred=()):
    """Every label that is ever drawn for the first sentence, with the words of its true and its false pairs."""
    writer, sentence, drawn = MatchWriter(sentences, kindred, random.Random(0)), sentences[0], {}
    words = [mention.quote(sentence.text) for mention in sentence.mentions]
    for match in (match for _ in range(300) for match in writer.write(sentence)["labels"] if not match.get("is_type")):
        drawn[match["label"]] = [{(words[h], words[t]) for h, t in match[key]} for key in ("pairs", "false_pairs")]
    return drawn


def test_matches_keep_direction_and_deny_what_is_unstated(tmp_path):
    record = parse(tmp_path, "[Altix|C] bought [Norvane|C2], not [Kestrel|C3]. :: C acquired C2; C !acquired C3")
    drawn = drawn_matches([from_markup(record, lists_types=False)])
    (true, false), (backwards, _) = drawn["What did X buy?"], drawn["Who bought X?"]
    assert (true, backwards) == ({("Altix", "Norvane")}, {("Norvane", "Altix")})
    assert {("Norvane", "Altix"), ("Altix", "Kestrel")} <= false


def test_matches_deny_nothing_that_may_hold_the_other_way_round(tmp_path):
    lines = [f"[Altix|C] and [Norvane|C2]. :: C {label} C2" for label in ("acquired", "owned by", "boycotted")]
    drawn = drawn_matches([from_markup(parse(tmp_path, line), lists_types=False) for line in lines], kindred_wordings())
    assert drawn["boycotted"] == [set(), {("Altix", "Norvane"), ("Norvane", "Altix")}] and "owned by" not in drawn


def test_open_labels_give_each_wording_its_pairs():
    labels = "a Altix=company | b It= | c Ana=person :: c>a,b sued < sued by ! defended ; a=b same as :: drug"
    sentence = parse_open_labels("It, Altix, was sued by Ana.", labels)
    assert (sentence.types, sentence.absent_types) == ([["company"], [], ["person"]], ["drug"])
    true = {label: pairs for label, (pairs, _) in drawn_matches([sentence]).items() if ":" not in label}
    assert true == {
        "sued": {("Ana", "Altix"), ("Ana", "It")},
        "sued by": {("Altix", "Ana"), ("It", "Ana")},
        "defended": set(),
        "same as": {("Altix", "It"), ("It", "Altix")},
    }
    with pytest.raises(InputError, match="not in the sentence"):
        parse_open_labels("Ana left.", labels)


def test_untokenising_moves_the_spans():
    text = 'Ana \'s " Low - Tide " ( 1999 ) sold .'
    record = untokenise({"text": text, "entities": [span(text, "Low - Tide", "other"), span(text, "1999", "date")]})
    assert record["text"] == 'Ana\'s "Low-Tide" (1999) sold.'
    assert record["entities"] == [span(record["text"], "Low-Tide", "other"), span(record["text"], "1999", "date")]


def test_a_documents_fact_is_taught_only_where_its_sentence_states_it():
    def mentions(kind, place):
        return [{"type": kind, "pos": [place, place + 1], "sent_id": number} for number in (0, 1)]

    document = {
        "title": "Ana",
        "sents": [["Ana", "hails", "from", "Oslo"], ["Ana", "once", "saw", "Oslo"]],
        "vertexSet": [mentions("PER", 0), mentions("LOC", 3)],
        "labels": [{"h": 0, "t": 1, "r": "P19", "evidence": [0]}],
    }
    stated, implied = map(relabel, docred_sentences(document, {"P19": "place of birth"}))
    assert (triples(stated), triples(implied)) == ({("Ana", "born in", "Oslo")}, set())
    assert "born in" in set(implied["unannotated"]) - set(stated["unannotated"])


def test_standoff_labels_find_their_words_and_prefer_a_name_to_a_reference():
    text = "Itu Reis said it rained. She ran Altix Group (AG) until it hired her son in 2001."
    lines = [
        "0-24 Itu Reis=P1",
        "25-81 She=p1 | Altix Group=O1 | AG=O1 | {until }it=o1 | her=p1 | 2001=D1 "
        ":: P1 works for O1 (former, until D1)",
    ]
    record = read_passage(text, lines)
    assert [(r["start"], r["referent"]) for r in record["references"]] == [(25, 0), (56, 1), (65, 0)]
    (relation,) = record["relations"]
    assert triples(record) == {("She", "works for", "Altix Group")}
    assert (relation["status"], relation["qualifiers"]) == ("former", {"until": span(text, "2001", "date")})
    with pytest.raises(InputError, match="0-24: 'Altix=O1' is not in the sentence"):
        read_passage(text, ["0-24 Altix=O1"])


def test_the_invented_passages_parse_and_keep_to_the_labels():
    assert len(list(read_invented(FOLDER / "passages.txt"))) > 90
    with pytest.raises(InputError, match="unknown status or qualifier 'former'"):
        parse_invented("[Altix|O1] bought [Norvane|O2]. :: O1 acquired O2 (former)")


def test_public_clusters_move_onto_the_mentions_that_a_model_finds():
    text = "President Holt met Berg. Holt said she and he agree."
    names = [span(text, "Holt", "person"), span(text, "Berg", "person"), span(text, "Holt", "person", 1)]
    found = {
        "entities": [{**name, "referent": referent} for name, referent in zip(names, [0, 1, 0], strict=True)],
        "references": [span(text, "she", "person"), span(text, "he", "person", 1)],
    }
    record = with_clusters(Passage(text, {(0, 14): 7, (35, 38): 7}), found)
    assert [mention["referent"] for mention in record["entities"] + record["references"]] == [7, -2, 7, 7, None]


def test_a_name_has_the_cluster_of_the_longer_phrase_that_it_heads():
    notes = {"Candidate": "(1-person-new-s-cf1-2-coref", "Lima": "(2-place-new-n-cf2-1-sgl)1)"}
    text = "Candidate Holt of Lima won"
    lines = [f"{n}\t{word}\t_\tEntity={notes.get(word, '')}" for n, word in enumerate(text.split(), 1)]
    passage = _parse_gum("\n".join(["id = story", *lines]))
    assert [cluster_of(passage, span(text, word, None)) for word in ("Holt", "Lima", "won")] == [1, 2, None]

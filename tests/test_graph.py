import csv
import json

import networkx
import pytest
import rdflib
from samples import make_records, span, triples, write_jsonl

from mrc_ere import Graph, InputError
from mrc_ere.data_scripts import read_annotations


def document(text, *entities, relations=(), **fields):
    spans = [span(text, *entity) for entity in entities]
    relations = [
        {"head": spans[head], "label": label, "tail": spans[tail], "score": 0.75} for head, label, tail in relations
    ]
    return {**fields, "text": text, "entities": spans, "relations": relations}


def listing(label, *names, relations=(), **fields):
    text = "; ".join(f"<{name}>" for name in names)
    record = document(text, *[(f"<{name}>", label) for name in names], relations=relations, **fields)
    for entity in record["entities"]:
        entity.update(text=entity["text"][1:-1], start=entity["start"] + 1, end=entity["end"] - 1)
    return record


def names(*records, **options):
    return sorted(node.name for node in Graph(records, **options).nodes.values())


@pytest.mark.parametrize(
    ("label", "mentions", "expected"),
    [
        ("PER", ["Holt", "Mira Holt", "Ms. Holt", "Mira"], ["Mira Holt"]),
        ("person", ["Mira J. Holt", "Mira Holt", "Holt"], ["Mira J. Holt"]),
        ("person", ["Mira Holt", "Jon Holt", "Holt"], ["Holt", "Jon Holt", "Mira Holt"]),
        ("Org", ["Norvane Corp.", "Norvane", "the NORVANE CORP"], ["Norvane Corp."]),
        ("Org", ["Bank of Lima", "Bank", "Lima"], ["Bank", "Bank of Lima", "Lima"]),
        ("location", ["New York", "York", "Mexico City", "Mexico"], ["Mexico", "Mexico City", "New York", "York"]),
    ],
)
def test_short_names_within_a_document(label, mentions, expected):
    assert names(listing(label, *mentions)) == expected


def test_related_names_stay_apart():
    assert len(names(listing("Org", "Norvane", "Norvane Labs", relations=[(0, "owns", 1)]))) == 2


def test_a_defined_abbreviation_joins_its_name():
    text = "The World Health Organization (WHO) and Altix (NYSE) spoke. WHO left."
    record = document(text, ("World Health Organization", "Org"), ("WHO", "Org", 1), ("Altix", "Org"), ("NYSE", "Org"))
    assert names(record) == ["Altix", "NYSE", "World Health Organization"]


def test_across_documents_full_names_merge_and_bare_surnames_never():
    records = [
        listing("person", "Mira Holt"),
        listing("person", "MIRA HOLT", "Berg"),
        listing("person", "Berg"),
        listing("person", "Holt"),
    ]
    assert names(*records) == ["Berg", "Berg", "Holt", "Mira Holt"]
    assert names(listing("Org", "Lima"), listing("Loc", "Lima"), listing("Loc", "Lima", "Oslo")) == [
        "Lima",
        "Lima",
        "Oslo",
    ]
    assert Graph(records).nodes.keys() == Graph(records[::-1]).nodes.keys() > Graph(records[:1]).nodes.keys()


@pytest.mark.parametrize(("name", "content"), [("a.yaml", "Jon Holt: [Holt]"), ("a.csv", "Name;Alias\nJon Holt;Holt")])
def test_an_alias_file_has_the_last_word(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    records = listing("person", "Mira Holt", "Holt"), listing("person", "Jon Holt")
    assert names(*records, aliases=tmp_path / name) == ["Jon Holt", "Mira Holt"]


def test_an_alias_of_two_names_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_text("A: [x]\nB: [x]")
    with pytest.raises(InputError, match="line 2: 'x' stands for both"):
        Graph(aliases=tmp_path / "a.yaml")


NAME, LABEL = '=cmd|"<script>&%5C\\', "a`b'] <i>"
SENTENCE = f"{NAME} owns\r\nNorvane 🎉."
TRICKY = document(
    f"Hello there. {SENTENCE} Bye.", (NAME, LABEL), ("Norvane", "Org"), relations=[(0, LABEL, 1)], id="@d</h2>", year=1
)
EVIDENCE = {
    "relation": LABEL,
    "document": "@d</h2>",
    "sentence": SENTENCE,
    "score": 0.75,
    "head_start": 13,
    "head_end": 13 + len(NAME),
}


@pytest.fixture
def convert(run, tmp_path):
    def convert(format, *records):
        source = write_jsonl(tmp_path / "in.jsonl", records or [TRICKY])
        assert run("convert", source, "--format", format, "--output", tmp_path / "out")[0] == 0
        return tmp_path / "out"

    return convert


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_graphml_reloads_with_its_evidence(convert):
    for graph in networkx.read_graphml(convert("graphml")), Graph([TRICKY]).to_networkx():
        ((head, tail, evidence),) = graph.edges(data=True)
        assert (graph.nodes[head]["name"], graph.nodes[tail]["type"]) == (NAME, "Org")
        assert evidence.items() >= EVIDENCE.items()


def test_turtle_reloads_with_its_evidence(convert):
    graph = rdflib.Graph().parse(convert("ttl"), format="turtle")
    (statement,) = graph.subjects(rdflib.RDF.type, rdflib.RDF.Statement)
    fact = [graph.value(statement, part) for part in (rdflib.RDF.subject, rdflib.RDF.predicate, rdflib.RDF.object)]
    assert tuple(fact) in graph and str(graph.value(fact[0], rdflib.RDFS.label)) == NAME
    evidence = {
        name: graph.value(statement, rdflib.URIRef(f"urn:mrc-ere:vocabulary:{name}")).toPython() for name in EVIDENCE
    }
    assert evidence == EVIDENCE and set(graph) == set(Graph([TRICKY]).to_rdflib())


def test_control_characters_do_not_break_graph_files(convert):
    record = document("A\x0b\x00b met C\ud800.", ("A\x0b\x00b", "x"), ("C\ud800", "x"), relations=[(0, "met", 1)])
    assert networkx.read_graphml(convert("graphml", record)).number_of_edges() == 1
    assert len(rdflib.Graph().parse(convert("ttl", record), format="turtle")) > 10


def test_csv_cells_are_no_formulas(convert):
    (row,) = read_csv(convert("csv"))
    assert (row["head"], row["document"], row["sentence"]) == (f"'{NAME}", "'@d</h2>", f"'{SENTENCE}")
    assert json.loads(row["fields"]) == {"year": 1}


def test_neo4j_files_hold_no_backslash_and_the_script_no_text(convert):
    folder = convert("neo4j")
    nodes, (edge,) = read_csv(folder / "nodes.csv"), read_csv(folder / "edges.csv")
    assert [edge["source"], edge["target"]] == [node["id"] for node in nodes]
    assert "\\" not in nodes[0]["name"] and nodes[0]["name"][1:].replace("%5C", "\\").replace("%25", "%") == NAME
    script = (folder / "import.cypher").read_text()
    assert "MERGE (head)-[r:`A_B_I_` {id: row.id}]->(tail)" in script and LABEL not in script
    assert script.count("CREATE") == script.count("IF NOT EXISTS") == 2, "one for node ids, one for edge ids"


def test_label_studio_tasks_come_back_as_the_same_annotations(convert):
    records = make_records(8)
    path = convert("label-studio", *records)
    path.write_text(path.read_text().replace('"predictions"', '"annotations"'))
    returned = read_annotations(path)
    assert [(r["entities"], triples(r)) for r in returned] == [(r["entities"], triples(r)) for r in records]

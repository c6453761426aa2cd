"""One node for one thing, across documents."""

import csv
import io
from itertools import permutations

import pytest
from marked import marked
from samples import write_jsonl

from mrc_ere import Graph, InputError


def titles(graph, label):
    return sorted(node.title for node in graph.nodes.values() if node.type == label)


def one_document_each(label, names):
    return [marked(f"We saw <{name}|{label}> there.", id=number) for number, name in enumerate(names)]


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("organization", ["Norvane Incorporated", "Norvane", "Norvane Inc.", "NORVANE A/S", "Norvane S.p.A."]),
        ("organization", ["TopCoder, Inc.", "TopCoder®, Inc.", "TopCoder™"]),
        ("organization", ["Brandt & Keller GmbH & Co. KG", "Brandt and Keller", "Brandt & Keller Pty Ltd"]),
        ("organization", ["Nestlé Rolls-Royce", "Nestle Rolls Royce"]),
        ("location", ["United States of America", "US", "U.S.", "the United States", "USA"]),
        ("location", ["Republic of Korea", "South Korea"]),
        ("role", ["chief financial officer", "CFO", "Chief Financial Officer", "C.F.O."]),
        ("role", ["senior vice-president", "SVP", "Sr. Vice President"]),
        ("person", ["Søren Müller", "Dr. Soren Muller", "Müller, Søren"]),
        ("date", ["3 May 2019", "3 MAY 2019"]),
    ],
)
def test_writings_of_one_name_are_one_node_with_the_fullest_name(label, names):
    records = one_document_each(label, names)
    assert titles(Graph(records), label) == names[:1]
    assert len({identity for record in records for identity in Graph([record]).nodes}) == 1


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("organization", ["The company", "The company", "the Company", "its rival", "its rival"]),
        ("organization", ["Supreme Court", "Supreme Court", "Ministry of Health", "Ministry of Health"]),
        ("organization", ["Norvane", "Norvane UK", "Norvane Labs", "Norvane Spa"]),
        ("date", ["Friday", "Friday", "last year", "last year", "3 May", "3 May"]),
        ("person", ["George W. Bush", "George Bush", "Alan P.", "Alan P.", "Mrs Holt", "Mrs Holt"]),
        ("location", ["CA", "Canada", "Guinea", "Guinea-Bissau", "がっこう", "かっこう"]),
        ("language", ["C", "C++", "C#"]),
    ],
)
def test_names_that_may_mean_different_things_stay_apart(label, names):
    assert len(Graph(one_document_each(label, names)).nodes) == len(names)


def test_a_parent_and_its_subsidiary_may_differ_in_legal_form_alone():
    (fact,) = Graph([marked("<Norvane Inc.|o> owns <Norvane Ltd.|o>", (0, "owns", 1))]).facts()
    assert (fact.head.name, fact.tail.name) == ("Norvane Inc.", "Norvane Ltd.")


def test_a_records_referents_decide_within_its_text():
    record = marked("<Big Blue|o>, <IBM Corp.|o>, <Mira Holt|p>, <Holt|p>, <Mira Holt|p>, <IBM|o>")
    for entity, referent in zip(record["entities"], [0, 0, 1, 2, 3, None], strict=True):
        entity["referent"] = referent
    assert sorted(node.name for node in Graph([record]).nodes.values()) == [
        "Big Blue",
        "Holt",
        "Mira Holt",
        "Mira Holt",
    ]


def born(date, employer="Norvane", **fields):
    markup = f"<John Smith|p> was born on <{date}|d>. <Smith|p> works for <{employer}|o>."
    return marked(markup, (0, "born on", 1, fields), (2, "works for", 3))


def test_namesakes_part_with_all_their_facts_in_any_order():
    records = [born("3 May 1950"), born("1982", "Altix"), born("1950", "Kestrel"), marked("<John Smith|p> left.")]
    graphs = [Graph(order) for order in permutations(records)]
    one_by_one = Graph()
    for record in records:
        one_by_one.add(record)
        one_by_one.facts()
    for graph in [*graphs, one_by_one]:
        assert (graph.nodes, graph.edges) == (graphs[0].nodes, graphs[0].edges)
        assert sorted((fact.head.title, fact.tail.name) for fact in graph.facts(relation="works for")) == [
            ("John Smith (born 1982)", "Altix"),
            ("John Smith (born 3 May 1950)", "Kestrel"),
            ("John Smith (born 3 May 1950)", "Norvane"),
        ]
    assert len(one_by_one.find("john smith")) == 3
    assert [fact.tail.name for fact in one_by_one.facts("John Smith (born 1982)", "works for")] == ["Altix"]


@pytest.mark.parametrize("other", [born("May 3, 1950"), born("1950-05-03"), born("May 1950"), born("1982", score=0.2)])
def test_what_agrees_or_is_doubtful_parts_nobody_and_changes_no_id(other):
    graph = Graph([born("3 May 1950"), other])
    assert titles(graph, "person") == ["John Smith"]
    assert graph.find("John Smith") == Graph([marked("<John Smith|p>")]).find("John Smith")


def test_one_text_has_namesakes_only_if_it_names_both_in_full():
    for second, people in ("John Smith", 2), ("Smith", 1):
        markup = f"<John Smith|p> was born in <1950|d>. <{second}|p> was born in <1982|d>."
        assert len(titles(Graph([marked(markup, (0, "born on", 1), (2, "born on", 3))]), "person")) == people


def placed(place, *regions):
    markup = f"<{place}|l> lies in " + " and ".join(f"<{region}|l>" for region in regions)
    return marked(markup, *[(0, "located in", number + 1) for number in range(len(regions))])


@pytest.mark.parametrize(
    ("records", "details"),
    [
        ([marked("In <Paris|l>, <Texas|l>."), marked("In <Paris|l>, <France|l>.")], ["France", "Texas"]),
        ([marked("From <Paris|l>, <Texas|l>, to <Paris|l>, <France|l>.", (2, "located in", 1))], ["France", "Texas"]),
        (
            [placed("Paris", "Texas"), placed("Paris", "Tennessee"), placed("Paris", "Texas", "US")],
            ["Tennessee", "Texas"],
        ),
        ([placed("Paris", "Texas"), placed("Paris", "the U.S."), placed("Paris", "Lamar County")], [""]),
        ([placed("Paris", "Georgia"), placed("Paris", "United States")], [""]),
        ([placed("Paris", "Georgia"), placed("Paris", "Greece")], ["Georgia", "Greece"]),
        ([placed("Paris", "France"), marked("In <Paris|l>, <New York|l> and <Tokyo|l>.")], [""]),
        ([placed("Paris", "France"), placed("Paris", "Germany", "Switzerland")], [""]),
    ],
)
def test_places_part_only_if_their_countries_or_states_conflict(records, details):
    assert sorted(node.detail for node in Graph(records).find("Paris")) == details


def graph_with(tmp_path, content, records, name="aliases.yaml"):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return Graph(records, tmp_path / name)


def test_aliases_cover_legal_forms_and_can_part_or_join_against_the_rules(tmp_path):
    firms = one_document_each("o", ["NV Ltd", "Norvane Inc.", "Merck KGaA", "Merck & Co."])
    graph = graph_with(tmp_path, "Norvane AS: [NV]\nMerck KGaA: []\nMerck & Co:\n", firms)
    assert titles(graph, "organization") == ["Merck & Co", "Merck KGaA", "Norvane AS"]
    assert graph.find("nv") == graph.find("Norvane")
    assert titles(graph_with(tmp_path, "John Smith: []", [born("1950"), born("1982")]), "person") == ["John Smith"]


def test_a_comma_in_an_alias_line_is_not_guessed_at(tmp_path):
    with pytest.raises(InputError, match=r'line 2: write \[Norvane, NV\] for several aliases, or \["Norvane, NV"\]'):
        graph_with(tmp_path, "Altix: AX\nNorvane AS: Norvane, NV", [])


DOUBTFUL = [
    marked("<Mira J. Holt|p> works for <Wal-Mart|o>.", (0, "works for", 1)),
    marked("<Mira Holt|p> works for <Wal-Mart|o>.", (0, "works for", 1)),
    marked("<International Business Machines|o>, <@Home Network|o>, <NBC News|o>, <Belarus|l>, <Michael Jordan|p>"),
    marked("<Walmart|o>, <IBM|o>, <@Home|o>, <ABC News|o>, <Burundi|l>, <Jordan|p> and <Jordan|l>"),
    marked("<Altix|o> owns <Altix Labs|o>.", (0, "owns", 1)),
    marked("<John A. Smith|p> was born in <1901|d>.", (0, "born on", 1)),
    born("1950"),
]


def test_doubtful_pairs_are_suggested_with_evidence_unless_something_speaks_against_them():
    suggestions = Graph(DOUBTFUL).suggest_aliases()
    assert [(suggestion.name, suggestion.alias) for suggestion in suggestions] == [
        ("Walmart", "Wal-Mart"),
        ("Mira J. Holt", "Mira Holt"),
        ("International Business Machines", "IBM"),
        ("@Home Network", "@Home"),
    ]
    assert suggestions[1].evidence == "only a middle name differs; both: works for Wal-Mart"


@pytest.mark.parametrize("name", ["aliases.csv", "aliases.yaml"])
def test_suggestions_are_an_alias_file_and_a_second_round_keeps_them(run, tmp_path, name):
    source, first, second = write_jsonl(tmp_path / "in.jsonl", DOUBTFUL), tmp_path / name, tmp_path / f"2{name}"
    assert run("aliases", source, "-o", first)[0] == run("aliases", source, "--aliases", first, "-o", second)[0] == 0
    assert len(Graph(DOUBTFUL, first).nodes) == len(Graph(DOUBTFUL).nodes) - 4
    assert Graph(DOUBTFUL, second).nodes == Graph(DOUBTFUL, first).nodes


def test_the_csv_has_the_ids_and_names_that_hold_at_the_end(run, tmp_path):
    records = [born("1950"), born("1982", "Norvane Inc.")]
    status, out, _ = run("convert", write_jsonl(tmp_path / "in.jsonl", records), "--format", "csv")
    jobs = [row for row in csv.DictReader(io.StringIO(out)) if row["relation"] == "works for"]
    assert status == 0 and [(row["head"], row["head_name"], row["tail"], row["tail_name"]) for row in jobs] == [
        ("Smith", "John Smith (born 1950)", "Norvane", "Norvane Inc."),
        ("Smith", "John Smith (born 1982)", "Norvane Inc.", "Norvane Inc."),
    ]
    assert len({row[column] for row in jobs for column in ("head_id", "tail_id")} & Graph(records).nodes.keys()) == 3

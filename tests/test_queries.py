"""Facts, paths and context, and their status, qualifiers and citations in each format."""

import csv
import gc
import io
import json
import shutil
import subprocess
from itertools import pairwise

import networkx
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from marked import marked
from samples import span, write_jsonl

from mrc_ere import Graph, InputError

URL = "https://example.org/holt"
PROFILE = marked(
    "<Mira Holt|p> left <Norvane Inc.|o> in <2019|d>. Much changed.\fShe is now <CEO|r> of <Altix|o>.",
    (0, "works for", 1, {"status": "former"}),
    (0, "works for", 4, {"status": "current", "score": 0.95}),
    (0, "has role", 3),
    id="profile.pdf",
    pages=[0, 51],
    url=URL,
    date="2024-03-01",
    title="A profile",
)
PROFILE["relations"][0]["qualifiers"] = {"until": PROFILE["entities"][2]}
PROFILE["relations"][1]["qualifiers"] = {"role": PROFILE["entities"][3], "since": None}
PROFILE["relations"][1]["head_reference"] = span(PROFILE["text"], "She", None)
RECORDS = [
    PROFILE,
    marked(
        "<Mira Holt|p> works for <Altix AS|o>. <Holt|p> runs <Altix|o>.", (0, "works for", 1), (2, "works for", 3), id=1
    ),
    marked("<Tomas Berg|p>, <chief executive|r> of <Norvane|o>", (0, "works for", 2), (0, "has role", 1), id=1),
    marked("<Zoë Wen|p>, a <CEO|r>, married <Omar Reyes|p>.", (0, "has role", 1), (0, "married to", 2)),
    marked("<Omar Reyes|p> married <Zoe Wen|p>.", (0, "married to", 1)),
]
GRAPH = Graph(RECORDS)


def triples(facts):
    return [(fact.head.name, fact.relation, fact.tail.name) for fact in facts]


def test_a_fact_appears_once_with_its_statements():
    (fact,) = GRAPH.facts(relation="Works_For", tail="altix")
    assert (fact.status, fact.qualifiers, fact.score, fact.documents) == ("current", {"role": ["CEO"]}, 0.95, 2)
    best = fact.statements[0]
    assert len(fact.statements) == 3 and (best.document, best.page, best.url) == ("profile.pdf", 2, URL)
    assert best.sentence == PROFILE["text"][best.sentence_start : best.sentence_end] == "She is now CEO of Altix."
    assert Graph(RECORDS + RECORDS).facts() == GRAPH.facts()


def test_status_filters_and_none_counts_as_current():
    assert triples(GRAPH.facts(tail="Norvane", status="current")) == [("Tomas Berg", "works for", "Norvane Inc.")]
    assert triples(GRAPH.facts(status="Former")) == [("Mira Holt", "works for", "Norvane Inc.")]
    assert GRAPH.facts(status="planned") == []


def test_a_relation_that_holds_both_ways_is_one_fact_found_from_either_side():
    (fact,) = GRAPH.facts(relation="married to")
    assert fact.documents == 2
    assert triples(GRAPH.facts("Omar Reyes")) == [("Omar Reyes", "married to", "Zoë Wen")]
    assert triples(GRAPH.facts("Zoe Wen", "married to")) == [("Zoë Wen", "married to", "Omar Reyes")]


@pytest.mark.parametrize("typed", ["mira  holt", "Ms. Mira Holt", "Holt, Mira", "HOLT"])
def test_names_are_found_as_people_type_them(typed):
    (node,) = GRAPH.find(typed)
    assert node.name == "Mira Holt" and GRAPH.find(node.id) == GRAPH.find(node) == [node]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"head": "Mira Hotl"}, "nothing in the graph is called 'Mira Hotl'. Did you mean 'Mira Holt'"),
        ({"head": "Tomas"}, "Did you mean 'Tomas Berg'"),
        ({"about": ""}, r"called ''\.$"),
        ({"relation": "work for"}, "Did you mean 'works for'"),
        ({"status": "formr"}, "Did you mean 'former'"),
    ],
)
def test_what_is_unknown_gets_suggestions(asked, message):
    with pytest.raises(InputError, match=message):
        GRAPH.facts(**asked)


def test_a_path_never_leads_through_a_title():
    assert triples(GRAPH.path("Tomas Berg", "Altix")) == [
        ("Tomas Berg", "works for", "Norvane Inc."),
        ("Mira Holt", "works for", "Norvane Inc."),
        ("Mira Holt", "works for", "Altix AS"),
    ]
    assert GRAPH.path("Tomas Berg", "Altix", status="current") == GRAPH.path("Mira Holt", "Zoe Wen") == []
    assert len(GRAPH.path("Omar Reyes", "CEO")) == len(GRAPH.path("CEO", "Omar Reyes")) == 2


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=18))
def test_a_path_is_as_short_as_any(links):
    graph = Graph([marked(" ".join(f"<N{n}|gene>" for n in range(12)), *[(one, "r", other) for one, other in links])])
    lengths = networkx.shortest_path_length(networkx.Graph([(0, 0), *links]), 0)
    for end in range(1, 12):
        steps = [{fact.head.name, fact.tail.name} for fact in graph.path("N0", f"N{end}")]
        assert len(steps) == lengths.get(end, 0)
        assert not steps or all(one & other for one, other in pairwise([{"N0"}, *steps, {f"N{end}"}]))


def test_context_cites_and_says_what_it_leaves_out():
    assert GRAPH.context("Norvane", limit=1) == (
        "- Mira Holt | works for (former) | Norvane Inc. (until: 2019)\n"
        f'  "Mira Holt left Norvane Inc. in 2019." [profile.pdf, A profile, page 1, 2024-03-01, {URL}]\n'
        "Facts left out: 1\n"
    )


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "triples.jsonl", RECORDS)


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_query_command(run, source):
    status, out, _ = run("query", source, "--relation", "works for", "--tail", "norvane")
    former, current = out.splitlines()
    assert status == 0 and "(former)" in former and "until: 2019" in former and URL in former and "Berg" in current
    assert run("query", source, "--about", "Norvane")[1] == GRAPH.context("Norvane")
    steps = run("query", source, "--path", "Berg", "Altix", "--format", "jsonl")[1].splitlines()
    assert [json.loads(step)["statements"][0].get("page") for step in steps] == [None, 1, 2]
    assert len(read_csv(run("query", source, "--threshold", "0.92", "--format", "csv")[1])) == 1
    assert run("query", source, "--path", "Holt", "Wen") == (0, "", "No path leads from one to the other.\n")
    status, _, error = run("query", source, "--about", "Norvain")
    assert status == 1 and "Did you mean 'Norvane Inc.'?" in error


def test_a_query_never_replaces_its_input(run, source):
    assert run("query", source, "-o", source)[0] == run("aliases", source, "--format", "csv", "-o", source)[0] == 1
    assert len(run("query", source)[1].splitlines()) == len(GRAPH.facts())


def test_the_facts_format_has_one_row_for_each_fact(run, source):
    rows = read_csv(run("convert", source, "--format", "facts")[1])
    expected = {"head": "Mira Holt", "tail": "Altix AS", "qualifier_role": "CEO", "documents": "2", "page": "2"}
    assert len(rows) == len(GRAPH.facts()) == 7
    assert rows[0].items() >= {**expected, "url": URL, "other_documents": "1"}.items()


FORMER = {"status": "former", "qualifier_until": "2019", "page": 1, "url": URL, "date": "2024-03-01"}


def test_listings_show_status_qualifiers_references_and_citations(run, source):
    former, current, *_ = read_csv(run("convert", source, "--format", "csv")[1])
    assert former.items() >= {**FORMER, "page": "1"}.items() and current["head_reference"] == "She"
    assert "pages" not in former["fields"]
    table = run("convert", source, "--format", "table")[1]
    assert all(shown in table for shown in ("works for (former)", "until: 2019, page: 1", 'as "She"', URL))


def test_graphml_labels_a_former_fact(run, source):
    graph = networkx.parse_graphml(run("convert", source, "--format", "graphml")[1])
    (former,) = [data for *_, data in graph.edges(data=True) if data.get("status") == "former"]
    assert former.items() >= {**FORMER, "label": "works for (former)"}.items()
    assert {data["type"] for _, data in graph.nodes(data=True) if data["is_value"]} == {"date", "role"}


def test_rdf_does_not_assert_a_former_fact():
    graph, terms = GRAPH.to_rdflib(), rdflib.Namespace("urn:mrc-ere:vocabulary:")
    (statement,) = graph.subjects(terms.status, rdflib.Literal("former"))
    assert {name: graph.value(statement, terms[name]).toPython() for name in FORMER} == FORMER
    head, relation = (graph.value(statement, part) for part in (rdflib.RDF.subject, rdflib.RDF.predicate))
    assert [str(graph.value(tail, rdflib.RDFS.label)) for tail in graph.objects(head, relation)] == ["Altix AS"]


def test_neo4j_gives_a_former_fact_a_type_of_its_own(run, source, tmp_path):
    run("convert", source, "--format", "neo4j", "-o", tmp_path / "graph")
    former, current, *_ = read_csv((tmp_path / "graph/edges.csv").read_text(encoding="utf-8"))
    assert former.items() >= {**FORMER, "page": "1", "neo4j_name": "FORMER_WORKS_FOR"}.items()
    assert current["neo4j_name"] == "WORKS_FOR"
    script = (tmp_path / "graph/import.cypher").read_text(encoding="utf-8")
    assert script.count("LOAD CSV") == script.count("IN TRANSACTIONS") > 0


LINTER = "@neo4j-cypher/language-support"
LINT = f"""
const scripts = JSON.parse(require("fs").readFileSync(0, "utf8"));
const found = scripts.map(script => require("{LINTER}").lintCypherQuery(script, {{}}).diagnostics);
console.log(JSON.stringify(found.map(all => all.filter(one => one.severity === 1).map(one => one.message))));
"""


def test_neo4js_linter_finds_no_error(run, tmp_path):
    """Node.js looks for the linter in NODE_PATH."""
    is_there = shutil.which("node") and not subprocess.run(["node", "-e", f"require.resolve('{LINTER}')"]).returncode
    if not is_there:
        pytest.skip(f"needs Node.js, and {LINTER} from npm")
    record = marked("<A|1 o`dd' тип> <B|o>", (0, "a`b'] }", 1, {"status": "it's `over"}))
    record["relations"][0]["qualifiers"] = {"o`dd' name": record["entities"][1]}
    run("convert", write_jsonl(tmp_path / "in.jsonl", [record]), "--format", "neo4j", "-o", tmp_path / "graph")
    script = (tmp_path / "graph/import.cypher").read_text(encoding="utf-8")
    scripts = json.dumps([script, script.replace("WITH row\n", "\n")])
    linted = subprocess.run(["node", "-e", LINT], input=scripts, capture_output=True, text=True, check=True)
    errors, errors_when_broken = json.loads(linted.stdout)
    assert errors == [] and "Variable `row` not defined" in errors_when_broken


def test_a_record_that_is_added_again_replaces_its_statements():
    graph = Graph([marked("<Mira Holt|p> works for <Altix|o>.", (0, "works for", 1, {"score": 0.6}))])
    (before,) = graph.facts()
    graph.add(marked("<Mira Holt|p> works for <Altix|o>.", (0, "works for", 1, {"score": 0.8})))
    (after,) = graph.facts()
    assert [[edge.score for edge in fact.statements] for fact in (before, after)] == [[0.6], [0.8]]


def test_full_collections_are_rare_only_while_a_graph_is_built_even_if_that_fails():
    usual, seen = gc.get_threshold(), []

    def records():
        yield PROFILE
        seen.append(gc.get_threshold())
        raise InputError("a bad line")

    with pytest.raises(InputError):
        Graph(records())
    assert seen[0][:2] == usual[:2] and seen[0][2] > usual[2] and gc.get_threshold() == usual

import re

import pytest
import spacy
from samples import triples
from test_default_model import FACTS, ROOT, TEXT, default  # noqa: F401

import mrc_ere


@pytest.fixture
def documented(default, monkeypatch):  # noqa: F811
    """Run the examples of docs/integrations.md, and return what they define."""
    monkeypatch.setattr(mrc_ere, "load", lambda: default, raising=False)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/integrations.md").read_text(), re.DOTALL):
        exec(block, names)
    return names


def test_the_spacy_example(documented):
    nlp = spacy.blank("en")
    patterns = {"PERSON": "Mira Holt", "ORG": "Norvane", "DATE": "2020"}
    nlp.add_pipe("entity_ruler").add_patterns([{"label": label, "pattern": name} for label, name in patterns.items()])
    record = documented["relate"](nlp("Mira Holt has worked for Norvane since 2020."))
    assert triples(record) == {("Mira Holt", "works for", "Norvane")}


def test_the_langchain_example(documented):
    graph = documented["to_graph_document"](documented["Document"](TEXT))
    facts = {(r.source.properties["name"], r.type, r.target.properties["name"]) for r in graph.relationships}
    assert facts == FACTS and graph.source.page_content == TEXT

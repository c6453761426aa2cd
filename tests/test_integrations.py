import asyncio
import re
import shutil
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import pytest
import spacy
from langchain_core.documents import Document
from samples import MIRA, make_records, span, triples
from spacy.tokens import DocBin

from mrc_ere import InputError
from mrc_ere.default_model import loading
from mrc_ere.integrations import spacy_component  # noqa: F401
from mrc_ere.integrations.langchain_transformer import MrcEreGraphTransformer

MOVED = "Mira Holt left Norvane in 2019. She is back at Norvane as CEO, said Tomas Berg."


def moved(inputs):
    """Stands in for a model that finds status, qualifiers and references."""
    holt, she, until = span(MOVED, "Mira Holt", "person"), span(MOVED, "She", "person"), span(MOVED, "2019", "date")
    before, after = (span(MOVED, "Norvane", "organization", number) for number in (0, 1))
    job = {"head": holt, "label": "works for"}
    relations = [
        {**job, "tail": before, "score": 0.9, "status": "former", "qualifiers": {"until": until}},
        {**job, "tail": after, "score": 0.8, "head_reference": she},
        {**job, "tail": after, "score": 0.7, "qualifiers": {"role": span(MOVED, "CEO", "role")}},
    ]
    entities = [holt, before, until, after, span(MOVED, "Tomas Berg", "person")]
    return [{**fields, "entities": entities, "relations": relations} for fields in inputs]


def triples_of(doc):
    return {(relation.head.text, relation.label, relation.tail.text) for relation in doc._.relations}


def pipeline(checkpoint, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("mrc_ere", config={"model": str(checkpoint), "options": {"precision": "fp32"}, **config})
    return nlp


def test_the_documented_examples(monkeypatch):
    default, names = loading.load(), {}
    monkeypatch.setattr(loading, "load", lambda *_, **__: default)
    page = (Path(__file__).parents[1] / "docs/integrations.md").read_text()
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert triples_of(names["doc"]) == {("Mira Holt", "works for", "Norvane")}
    ((job,),) = (graph.relationships for graph in names["graph_documents"])
    assert (job.source.properties["name"], job.type, job.target.type) == ("Mira Holt", "WORKS_FOR", "Organization")


@pytest.mark.skipif(not entry_points(group="spacy_factories", name="mrc_ere"), reason="needs the package installed")
def test_spacy_finds_the_component_by_name_and_loads_no_model_for_it():
    program = "import spacy, sys; spacy.blank('en').add_pipe('mrc_ere'); print('transformers' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


def test_nlp_pipe_extracts_in_batches_what_the_pipeline_does(checkpoint, extract):
    nlp, texts, batches = pipeline(checkpoint), [record["text"] for record in make_records(9)] + [""], []
    nlp.get_pipe("mrc_ere").extract = lambda inputs: batches.append(len(inputs)) or extract(inputs)
    docs = list(nlp.pipe(texts, batch_size=4))
    assert batches == [4, 4, 2] and any(doc._.relations for doc in docs)
    for doc, record in zip(docs, extract(texts), strict=True):
        assert triples_of(doc) == triples(record)
        assert [(e.text, e.label_) for e in doc.ents] == [(e["text"], e["label"]) for e in record["entities"]]


def test_existing_entities_are_kept_and_on_request_are_the_only_candidates(checkpoint):
    text = "Norvane employs Mira Holt and Tomas Berg."
    patterns = {"ORG": "Norvane", "PERSON": "Mira Holt", "VERB": "employs"}
    own, given = pipeline(checkpoint), pipeline(checkpoint, use_ents=True)
    with pytest.raises(InputError, match=r"nothing has set doc\.ents"):
        given(text)
    for nlp in own, given:
        ruler = nlp.add_pipe("entity_ruler", first=True)
        ruler.add_patterns([{"label": label, "pattern": words} for label, words in patterns.items()])
    with pytest.warns(UserWarning, match="no type for VERB"):
        doc = given(text)
    assert triples_of(doc) == {("Mira Holt", "works_for", "Norvane")} < triples_of(own(text))
    assert [e.label_ for e in doc.ents] == [e.label_ for e in own(text).ents] == ["ORG", "VERB", "PERSON"]
    assert given("Nothing happened.")._.relations == []


@pytest.mark.parametrize("way", ["disk", "bytes"])
def test_a_saved_pipeline_needs_neither_its_checkpoint_nor_its_schema_file(checkpoint, tmp_path, way):
    shutil.copytree(checkpoint, tmp_path / "own/model")
    (tmp_path / "own/labels.yaml").write_text("relations: [founded]")
    nlp = pipeline(tmp_path / "own/model", schema=str(tmp_path / "own/labels.yaml"))
    saved = nlp.to_disk(tmp_path / "nlp") if way == "disk" else nlp.to_bytes()
    shutil.rmtree(tmp_path / "own")
    if way == "disk":
        loaded = spacy.load(tmp_path / "nlp")
        loaded.to_disk(tmp_path / "nlp")
    else:
        loaded = spacy.util.load_model_from_config(nlp.config).from_bytes(saved)
    assert triples_of(loaded("Ana founded and runs Altix.")) == {("Ana", "founded", "Altix")}


def test_a_schema_given_as_a_dict_is_saved(checkpoint, tmp_path):
    pipeline(checkpoint, schema={"relations": {"works for": {"head": ["person"]}}}).to_disk(tmp_path)
    assert triples_of(spacy.load(tmp_path)(MIRA)) == {("Mira Holt", "works for", "Norvane")}


def test_a_saved_doc_keeps_status_qualifiers_and_references():
    nlp = spacy.blank("en")
    nlp.add_pipe("mrc_ere").extract = moved
    saved = DocBin(docs=[nlp(MOVED)], store_user_data=True).to_bytes()
    (doc,) = DocBin().from_bytes(saved).get_docs(nlp.vocab)
    former, current, _ = doc._.relations
    assert (former.status, former.qualifiers["until"].text, former.head_reference) == ("former", "2019", None)
    assert (current.head.text, current.head_reference.text, current.tail.start) == ("Mira Holt", "She", 11)


def test_graph_documents_have_each_fact_once_and_a_former_one_apart():
    documents = [Document(MOVED, metadata={"source": "a.txt", "url": "https://news.test/a"}), Document(MOVED, id="b")]
    transformer = MrcEreGraphTransformer(moved)
    first, second = transformer.convert_to_graph_documents(documents)
    assert (first.source, second.source) == tuple(documents)
    nodes = {node.properties["name"]: node.type for node in first.nodes}
    assert nodes == {"Mira Holt": "Person", "Norvane": "Organization", "Tomas Berg": "Person"}
    facts = {relationship.type: relationship.properties for relationship in first.relationships}
    assert len(first.relationships) == 2 and facts["FORMER_WORKS_FOR"]["qualifier_until"] == "2019"
    wanted = {"score": 0.8, "qualifier_role": "CEO", "document": "a.txt", "url": "https://news.test/a"}
    assert wanted.items() <= facts["WORKS_FOR"].items()
    (later,) = asyncio.run(transformer.aconvert_to_graph_documents(documents[1:]))
    assert later == second and later.nodes == first.nodes


def test_the_transformer_passes_on_its_options(extract):
    transformer = MrcEreGraphTransformer(extract, schema={"relations": ["founded"]})
    graphs = transformer.convert_to_graph_documents(map(Document, ["Ana founded and runs Altix.", ""]))
    assert [[relationship.type for relationship in graph.relationships] for graph in graphs] == [["FOUNDED"], []]
    assert transformer.convert_to_graph_documents([]) == []

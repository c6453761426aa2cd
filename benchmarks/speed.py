"""Throughput from strings to records, as multiples of the encoder floor.

The floor is the bare fp32 encoder on the same texts, already tokenised, in length-sorted batches of the size that
suits it best. It reads whole documents sentence by sentence. Contestants take turns, and each keeps its fastest round.
GLiNER2 joins them if it is installed. The last lines count the texts whose triples differ alone and in a batch.
"""

import argparse
import platform
import random
import re
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import torch

import mrc_ere
from mrc_ere.data_scripts import read_annotations
from mrc_ere.labels_mrc_ere import as_new_relation
from mrc_ere.records_mrc_ere import Record
from mrc_ere.runtime_mrc_ere import choose_encoder, fastest_precision
from mrc_ere.text_mrc_ere import sentence_starts


def sentences_of(texts: list[str]) -> list[str]:
    parts = (text[start:end] for text in texts for start, end in pairwise([*sentence_starts(text), len(text)]))
    return [part.strip() for part in parts if part.strip()]


def triples(record: Record) -> set[tuple[str, int, int, int, int]]:
    return {
        (found["label"], found["head"]["start"], found["head"]["end"], found["tail"]["start"], found["tail"]["end"])
        for found in record["relations"]
    }


def count_differing(extract: mrc_ere.RelationExtractionPipeline, texts: list[str]) -> int:
    """How many of the texts give other triples alone than in a batch."""
    return sum(triples(extract(text)) != triples(record) for text, record in zip(texts, extract(texts), strict=True))


def bare(model: mrc_ere.MrcEreModel, texts: list[str], batch_size: int, precision: str = "fp32") -> Callable[[], None]:
    encode = choose_encoder(model.encoder, model.window_builder, precision)[1]
    ordered = sorted(texts, key=lambda text: len(model.tokenizer(text).input_ids))
    batches = [
        model.tokenizer(ordered[start : start + batch_size], padding=True, truncation=True, return_tensors="pt")
        for start in range(0, len(ordered), batch_size)
    ]

    if precision == "int8" and model.config.reads_labels_beside:
        for batch in batches:
            batch["position_ids"] = batch["attention_mask"].cumsum(dim=1) - 1

    @torch.inference_mode()
    def run() -> None:
        for batch in batches:
            encode(dict(batch))

    return run


def untrained_per_question(model: mrc_ere.MrcEreModel) -> mrc_ere.MrcEreModel:
    """It finds no entity and so asks for no relation: a trained one is slower."""
    config = mrc_ere.MrcEreConfig(schema=model.config.schema, reader="per_question")
    other = mrc_ere.MrcEreModel(config, model.encoder)
    other.set_tokenizer(model.tokenizer)
    other.reader.tags.weight.data.zero_()
    return other


def new_labels(count: int) -> dict[str, Any]:
    """Three new types beside three trained ones, and relations of one and two words."""
    verbs = [
        "sued",
        "criticized",
        "praised",
        "arrested",
        "attacked",
        "funded",
        "appointed",
        "defeated",
        "visited",
        "banned",
    ]
    nouns = [
        "spokesman",
        "lawyer",
        "rival",
        "ally",
        "sponsor",
        "adviser",
        "customer",
        "landlord",
        "victim",
        "successor",
    ]
    ten = [*verbs[:4], "accused by", "ally of", *nouns[:2], "fined by", "customer"]
    forms = ["{verb}", "{verb} by", "{verb} for", "{verb} in", "{verb} with", "{noun}", "{noun} of", "former {noun}"]
    forms += ["chief {noun}", "{noun} in"]
    hundred = [form.format(verb=verb, noun=noun) for form in forms for verb, noun in zip(verbs, nouns, strict=True)]
    types = ["person", "organization", "location", "disease", "weapon", "vehicle"]
    return {"entities": types, "relations": {name: as_new_relation(name) for name in {10: ten, 100: hundred}[count]}}


def gliner2(
    extract: mrc_ere.RelationExtractionPipeline, texts: list[str], labels: dict[str, Any]
) -> Callable[[], object]:
    """GLiNER2 on the same encoder and labels, in its default batches. Its heads are untrained, and find nothing."""
    from gliner2 import GLiNER2
    from gliner2.configuration import ExtractorConfig

    peer = GLiNER2(ExtractorConfig(extract.model.config.base_encoder)).eval()
    schema = peer.create_schema().entities(list(labels["entities"])).relations(list(labels["relations"]))
    # Every instance that it counts costs a step of decoding.
    peer.count_pred[-1].bias.data[0] = 1e4
    return partial(peer.batch_extract, texts, schema)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="annotations, of which the texts are used")
    parser.add_argument("--documents", action="store_true", help="the file or folder holds whole documents instead")
    parser.add_argument("--model", help="default: the bundled model")
    parser.add_argument("--per-question", help="a per_question model on the same encoder (default: an untrained one)")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--texts", type=int, default=288, help="how many to draw from the file")
    parser.add_argument("--only", default="", help="a pattern for the contestants to run beside the floor")
    options = parser.parse_args()

    records = mrc_ere.read_documents(options.file) if options.documents else read_annotations(options.file)
    texts = [record["text"] for record in records if record["text"].strip()]
    if not texts:
        parser.error(f"{options.file} has no texts that can be read")
    texts = random.Random(0).sample(texts, min(options.texts, len(texts)))
    default = mrc_ere.load(options.model, device="cpu")
    model, pipeline_of = default.model, partial(mrc_ere.RelationExtractionPipeline, device="cpu")
    reduced = sorted({"int8", fastest_precision(model.device)} - {"fp32"})
    papers = mrc_ere.load(options.per_question, "fp32").model if options.per_question else untrained_per_question(model)
    # Every eighth text, since this reader is so slow.
    sample = texts[::8]
    passages, sample_passages = (sentences_of(texts), sentences_of(sample)) if options.documents else (texts, sample)
    contestants: dict[str, tuple[Callable[[], object], list[str]]] = {
        **{f"floor, batches of {size}": (bare(model, passages, size), texts) for size in (16, 32)},
        **{f"bare encoder, {name}": (bare(model, passages, 16, name), texts) for name in reduced},
        **{f"once, {name}": (partial(pipeline_of(model, precision=name), texts), texts) for name in ["fp32", *reduced]},
        "floor's encoder, one at a time": (bare(model, sample_passages, 1), sample),
        f"once, auto ({default.precision}), one at a time": (lambda: [default(text) for text in sample], sample),
        "per_question, fp32": (partial(pipeline_of(papers, precision="fp32"), sample), sample),
    }
    labels = [*default.extractor.schema.relations, *model.config.on_request]
    for count in (5, len(labels)) if len(labels) > 5 else ():
        contestants[f"once, auto, {count} relations"] = (
            partial(default, texts, schema={"relations": labels[:count]}),
            texts,
        )
    if model.config.answers_new_labels:
        for count, read in (10, texts), (100, texts[::3]):
            contestants[f"once, auto, {count} new relations"] = partial(default, read, schema=new_labels(count)), read
    if find_spec("gliner2") and re.search(options.only, "GLiNER2"):
        few = {"entities": list(default.extractor.schema.entities)[:4], "relations": labels[:5]}
        for name, own in ("5 relations", few), ("10 new relations", new_labels(10)):
            contestants[f"GLiNER2, {name}"] = gliner2(default, sample_passages, own), sample
    contestants = {name: entry for name, entry in contestants.items() if re.search(f"^floor,|{options.only}", name)}
    rates = dict.fromkeys(contestants, 0.0)
    for _ in range(options.rounds):
        for name, (run, read) in contestants.items():
            started = time.perf_counter()
            run()
            # A sample counts by its share of the characters.
            done = len(texts) * sum(map(len, read)) / sum(map(len, texts))
            rates[name] = max(rates[name], done / (time.perf_counter() - started))

    capabilities = torch.cpu.get_capabilities()
    flags = [flag for flag in ("avx2", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_int8") if capabilities.get(flag)]
    print(f"{platform.machine()} with {', '.join(flags) or 'no AVX2'}, {torch.get_num_threads()} threads")
    best_floor = max(rate for name, rate in rates.items() if name.startswith("floor,"))
    for name, rate in rates.items():
        print(f"{name:34} {rate:7.1f} texts/s {rate / best_floor:6.2f}x")
    for kind, read in {"texts": texts, **({"sentences": passages} if options.documents else {})}.items():
        count = count_differing(default, read)
        print(f"{count} of {len(read)} {kind} ({count / len(read):.1%}) differ alone and in a batch")


if __name__ == "__main__":
    main()

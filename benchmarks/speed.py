"""Throughput from strings to records, as multiples of the encoder floor.

The floor is the bare fp32 encoder on the same texts, already tokenised, in length-sorted batches of the size that
suits it best. Contestants take turns, and each keeps its fastest round.
"""

import argparse
import platform
import time
from collections.abc import Callable
from functools import partial

import torch

import mrc_ere
from mrc_ere.data_scripts import read_annotations
from mrc_ere.precision_mrc_ere import choose_encoder, fastest_precision


def bare(model: mrc_ere.MrcEreModel, texts: list[str], batch_size: int, precision: str = "fp32") -> Callable[[], None]:
    encode = choose_encoder(model.encoder, model.text_encoder, precision)[1]
    ordered = sorted(texts, key=lambda text: len(model.tokenizer(text).input_ids))
    batches = [
        model.tokenizer(ordered[start : start + batch_size], padding=True, return_tensors="pt")
        for start in range(0, len(ordered), batch_size)
    ]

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="annotations, of which the texts are used")
    parser.add_argument("--model", help="default: the bundled model")
    parser.add_argument("--per-question", help="a per_question model on the same encoder (default: an untrained one)")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()

    texts = [record["text"] for record in read_annotations(options.file)]
    default = mrc_ere.load(options.model, device="cpu")
    model, pipeline_of = default.model, partial(mrc_ere.RelationExtractionPipeline, device="cpu")
    reduced = sorted({"int8", fastest_precision(model.device)} - {"fp32"})
    papers = mrc_ere.load(options.per_question, "fp32").model if options.per_question else untrained_per_question(model)
    # Every eighth text, since this reader is so slow.
    sample = texts[::8]
    contestants: dict[str, tuple[Callable[[], object], list[str]]] = {
        **{f"floor, batches of {size}": (bare(model, texts, size), texts) for size in (16, 32)},
        **{f"bare encoder, {name}": (bare(model, texts, 16, name), texts) for name in reduced},
        **{f"once, {name}": (partial(pipeline_of(model, precision=name), texts), texts) for name in ["fp32", *reduced]},
        "floor's encoder, one at a time": (bare(model, sample, 1), sample),
        f"once, auto ({default.precision}), one at a time": (lambda: [default(text) for text in sample], sample),
        "per_question, fp32": (partial(pipeline_of(papers, precision="fp32"), sample), sample),
    }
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


if __name__ == "__main__":
    main()

"""The time of a training epoch, against the bare encoder's forward pass, backward pass and step on the same texts."""

import argparse
import tempfile
import time

import torch

from mrc_ere import MrcEreModel, MrcEreTrainer, MrcEreTrainingArguments, new_model
from mrc_ere.data_scripts import build_dataset, read_annotations
from mrc_ere.runtime_mrc_ere import keep_freed_memory
from mrc_ere.training.preparation import ENGLISH_ENCODER


def bare_epoch(model: MrcEreModel, texts: list[str], args: MrcEreTrainingArguments) -> float:
    """In length-sorted batches of the same size, and in the same precision."""
    ordered, size = sorted(texts, key=model.window_builder.count_pieces), args.per_device_train_batch_size
    batches = [
        model.tokenizer(ordered[i : i + size], padding=True, return_tensors="pt") for i in range(0, len(texts), size)
    ]
    encoder = model.encoder.train()
    optimizer = torch.optim.AdamW([w for w in encoder.parameters() if w.requires_grad], lr=0, fused=True)
    started = time.perf_counter()
    for batch in batches:
        with torch.autocast("cpu", enabled=args.bf16):
            loss = encoder(**batch).last_hidden_state[..., 0].mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="annotations")
    parser.add_argument("--records", type=int, default=320)
    options = parser.parse_args()
    keep_freed_memory()
    records = read_annotations(options.file)[: options.records]
    model = new_model(records, ENGLISH_ENCODER)
    rows = build_dataset(records, model)[0]
    with tempfile.TemporaryDirectory() as folder:
        args = MrcEreTrainingArguments(folder, num_train_epochs=1, eval_strategy="no", save_strategy="no", use_cpu=True)
        bare = bare_epoch(model, list(rows["context"]), args)
        seconds = MrcEreTrainer(model, args, train_dataset=rows).train().metrics["train_runtime"]
    print(f"{len(rows)} windows: bare {bare:.1f} s, training {seconds:.1f} s, {seconds / bare:.2f}x")


if __name__ == "__main__":
    main()

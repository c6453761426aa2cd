"""UMT's question generator: a pretrained encoder and a fresh decoder that learn to paraphrase."""

import copy
import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    EncoderDecoderModel,
    GenerationConfig,
    HfArgumentParser,
    PreTrainedTokenizerBase,
    Trainer,
    set_seed,
)

from mrc_ere.modeling_mrc_ere import load_encoder
from mrc_ere.records_mrc_ere import InputError
from mrc_ere.runtime_mrc_ere import keep_freed_memory
from mrc_ere.storage.checkpoints import loading_errors
from mrc_ere.storage.files import read_text

from .arguments import HardwareArguments, flag
from .output_folder import OutputFolder

MAX_QUESTION_PIECES = 64


@dataclass
class GeneratorArguments(HardwareArguments):
    source_file: str | None = flag(None, "Questions, one on each line.")
    target_file: str | None = flag(None, "The paraphrase of each, on the same line.")
    model_name_or_path: str = flag("sentence-transformers/all-MiniLM-L6-v2", "A BERT or RoBERTa encoder.")
    decoder_layers: int = flag(0, "Default: as many as the encoder has.")
    learning_rate: float = flag(5e-4, "The peak rate.")
    num_train_epochs: float = flag(3.0, "An epoch reads each pair in both directions.")
    per_device_train_batch_size: int = flag(64, "Pairs in a step.")
    save_strategy: str = flag("epoch", "When to save a checkpoint.")


class _GeneratorTrainer(Trainer):
    def _save(self, output_dir: str | None = None, state_dict: dict[str, Any] | None = None) -> None:
        """Give the decoder a copy of the shared embeddings, since Transformers ties no weights across the halves."""
        folder = output_dir or self.args.output_dir
        self.model.save_pretrained(folder, state_dict={k: v.clone() for k, v in self.model.state_dict().items()})
        self.processing_class.save_pretrained(folder)


def new_generator(encoder_name: str, decoder_layers: int = 0) -> tuple[EncoderDecoderModel, PreTrainedTokenizerBase]:
    """The encoder, and a random decoder of its shape that reads and writes through the encoder's embeddings."""
    with loading_errors(encoder_name):
        encoder, tokenizer = load_encoder(encoder_name), AutoTokenizer.from_pretrained(encoder_name)
        config = copy.deepcopy(encoder.config)
        config.update({"is_decoder": True, "add_cross_attention": True})
        config.num_hidden_layers = decoder_layers or config.num_hidden_layers
        model = EncoderDecoderModel(encoder=encoder, decoder=AutoModelForCausalLM.from_config(config))
    for layer in model.decoder.get_input_embeddings(), model.decoder.get_output_embeddings():
        layer.weight = encoder.get_input_embeddings().weight
    tokens = {
        "decoder_start_token_id": tokenizer.cls_token_id,
        "eos_token_id": tokenizer.sep_token_id,
        "pad_token_id": tokenizer.pad_token_id,
    }
    model.config.update(tokens)
    model.generation_config = GenerationConfig(**tokens)
    return model, tokenizer


def read_pairs(source_file: str, target_file: str) -> list[tuple[str, str]]:
    sources, targets = (re.split(r"\r\n?|\n", read_text(path).rstrip()) for path in (source_file, target_file))
    if len(sources) != len(targets):
        raise InputError(f"{source_file} has {len(sources):,} lines and {target_file} {len(targets):,}; they must pair")
    pairs = [(source.strip(), target.strip()) for source, target in zip(sources, targets, strict=True)]
    for number, (source, target) in enumerate(pairs, 1):
        if bool(source) != bool(target):
            raise InputError(
                f"{target_file if source else source_file}, line {number}: it is empty, and its pair is not"
            )
    return [pair for pair in pairs if pair[0]]


def _tokenise(pairs: list[tuple[str, str]], tokenizer: PreTrainedTokenizerBase) -> Dataset:
    sides = (tokenizer(list(side), verbose=False)["input_ids"] for side in zip(*pairs, strict=True))
    short = [pair for pair in zip(*sides, strict=True) if max(map(len, pair)) <= MAX_QUESTION_PIECES]
    if len(short) < len(pairs):
        print(f"left out: {len(pairs) - len(short):,} pairs over {MAX_QUESTION_PIECES} pieces", file=sys.stderr)
    if not short:
        raise InputError("there is no pair of questions to train on")
    # The decoder is handed its first token, so that is no target. A padded target costs most, so it decides the batch.
    return Dataset.from_list(
        [
            {"input_ids": source, "labels": target[1:], "length": len(target) * MAX_QUESTION_PIECES + len(source)}
            for pair in short
            for source, target in (pair, pair[::-1])
        ]
    )


def main(argv: Sequence[str]) -> None:
    parser = HfArgumentParser(GeneratorArguments, prog="mrc-ere train-generator", allow_abbrev=False)
    (args,) = parser.parse_args_into_dataclasses(argv, look_for_args_file=False)
    if not (args.source_file and args.target_file):
        raise InputError("nothing to train on. Give --source_file and --target_file.")
    keep_freed_memory()
    folder = OutputFolder(args, args.model_name_or_path)
    pairs = read_pairs(args.source_file, args.target_file)
    set_seed(args.seed)
    model, tokenizer = new_generator(args.model_name_or_path, args.decoder_layers)
    pad, args.remove_unused_columns = DataCollatorForSeq2Seq(tokenizer), False

    def collate(rows: list[dict[str, Any]]) -> Any:
        return pad([{name: row[name] for name in ("input_ids", "labels")} for row in rows])

    trainer = _GeneratorTrainer(model, args, collate, _tokenise(pairs, tokenizer), processing_class=tokenizer)
    warnings.filterwarnings("ignore", "Version v4.12.0 introduces", FutureWarning)
    with folder.claimed():
        folder.train(trainer)
        folder.save(trainer)
    print(f"The generator is in {Path(args.output_dir)}", file=sys.stderr)

"""Train an extractor: `python train.py --train_file annotations.jsonl --output_dir my-model`."""

import sys
from collections.abc import Sequence
from functools import partial

from transformers import set_seed

from mrc_ere.apps.processes import end_group_at_exit
from mrc_ere.apps.reporting import plain_warnings, quiet_libraries, report_omissions, reporting_errors
from mrc_ere.apps.training_flags import parse_arguments
from mrc_ere.data_scripts import Omissions, build_dataset
from mrc_ere.default_model import is_bundled, read_adapter
from mrc_ere.default_model.loading import load_model
from mrc_ere.runtime_mrc_ere import keep_freed_memory
from mrc_ere.training.arguments import switches_of
from mrc_ere.training.distillation import DistillingTrainer, new_student
from mrc_ere.training.dropout import drop_encoder_dropout
from mrc_ere.training.lora import add_lora
from mrc_ere.training.output_folder import OutputFolder
from mrc_ere.training.preparation import new_model, read_splits
from mrc_ere.training.schedule import freeze_layers
from mrc_ere.training.trainer import MrcEreTrainer


def main(argv: Sequence[str] | None = None) -> None:
    data_args, model_args, args, paper_args = parse_arguments(argv)
    quiet_libraries()
    keep_freed_memory()
    end_group_at_exit()
    folder = OutputFolder(args, model_args.model_name_or_path)
    set_seed(args.seed)

    omissions = Omissions()
    splits = read_splits(data_args, args, omissions)
    if args.should_log:
        report_omissions(omissions)
    start, teacher = model_args.model_name_or_path, model_args.teacher and load_model(model_args.teacher)
    with plain_warnings(shown=args.should_log):
        if teacher:
            model = new_student(start, teacher)
        else:
            model = new_model(splits["train"], start, data_args.schema, **switches_of(model_args, paper_args))
    if model_args.lora_rank:
        add_lora(model, model_args.lora_rank, read_adapter() if is_bundled(start) else None)
    freeze_layers(model, model_args.frozen_layers)
    if not model_args.encoder_dropout:
        drop_encoder_dropout(model.encoder)

    datasets = {}
    for split, records in splits.items():
        datasets[split], coverage = build_dataset(records, model)
        if args.should_log:
            print(f"{split}: {len(records):,} records in {len(datasets[split]):,} windows\n{coverage}", file=sys.stderr)

    with plain_warnings(shown=args.should_log):
        trainer = (partial(DistillingTrainer, teacher=teacher) if teacher else MrcEreTrainer)(
            model,
            args,
            train_dataset=datasets["train"],
            eval_dataset=splits.get("validation"),
            card_examples=data_args.card_example,
        )
    with folder.claimed():
        results = folder.train(trainer)
        folder.save(trainer)
        trainer.create_model_card()
        for split, prefix in ("validation", "eval"), ("test", "test"):
            if split in splits:
                results |= trainer.evaluate(splits[split], metric_key_prefix=prefix)
        trainer.save_metrics("all", {**results, "recipe": data_args.recipe, "seed": args.seed}, combined=False)
    if args.should_log:
        print(f"The model is in {args.output_dir}", file=sys.stderr)


if __name__ == "__main__":
    with reporting_errors():
        main()

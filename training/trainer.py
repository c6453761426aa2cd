"""`MrcEreTrainer`: a `Trainer` whose evaluation is the real interview."""

import math
import time
import warnings
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import gather_object
from safetensors.torch import load_file, save_file
from torch import nn
from tqdm import tqdm
from transformers import Trainer, TrainingArguments

from mrc_ere.card_mrc_ere import EXAMPLES, push_model, write_card
from mrc_ere.configuration_mrc_ere import CHOSEN_ON_VALIDATION, MrcEreConfig
from mrc_ere.data_scripts import build_dataset
from mrc_ere.decoding_mrc_ere import scale_scores
from mrc_ere.interview_mrc_ere import Listener
from mrc_ere.modeling_mrc_ere import MrcEreModel
from mrc_ere.pipeline_mrc_ere import RelationExtractionPipeline
from mrc_ere.records_mrc_ere import InputError, Record, suggest

from .arguments import HEAD_LEARNING_RATE, JOIN_SHARE, SWAP_SHARE, MrcEreTrainingArguments
from .augmentation import collect_names
from .calibration import LOWEST_SCORE, MIN_RELATIONS_TO_TUNE, WordingTally, calibrate, wording_weights
from .collator import QuestionCollator
from .dropout import use_cheap_dropout
from .inheritance import Inheritance
from .linking import train_linker
from .lora import LORA_STATE_NAME, lora_layers, merged_copy, merged_state, trainable_state
from .metrics import compute_metrics, epoch_metric, summarise
from .output_folder import rotate_only_own_checkpoints
from .schedule import (
    SkipShortEpochs,
    StopWhenStale,
    default_epochs,
    default_eval_delay,
    default_learning_rate,
    layer_share,
)
from .scoring import cut_at, judge

_MIN_ROWS_BETWEEN_EVALUATIONS = 300


class MrcEreTrainer(Trainer):
    """Trains an `MrcEreModel`: first by epochs, then its linker, if it has one, on the finished encoder.

    Args:
        model: From `new_model`, with or without `add_lora`.
        args: `MrcEreTrainingArguments` brings this task's defaults; plain `TrainingArguments` work too.
        train_dataset: From `build_dataset`.
        eval_dataset: Annotated records. During training they also set the wordings' weights and the threshold.
        card_examples: Texts for the model card to show.
    """

    def __init__(
        self,
        model: MrcEreModel,
        args: TrainingArguments | None = None,
        *,
        card_examples: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> None:
        args = args or MrcEreTrainingArguments()
        args.remove_unused_columns = False
        # DataParallel cannot split a list of examples. Several GPUs need `accelerate launch`.
        args._n_gpu = min(args.n_gpu, 1)
        args.learning_rate = args.learning_rate or default_learning_rate(model)
        self.inheritance: Inheritance | None = getattr(model, "inheritance", None)
        self._earlier_calibration = (model.config.score_scaling, model.config.threshold) if self.inheritance else None
        epochs_apart = 1
        if (rows := kwargs.get("train_dataset")) is not None:
            if not len(rows):
                raise InputError("the training records hold no text")
            if not args.num_train_epochs:
                args.num_train_epochs = default_epochs(len(rows))
                epochs_apart = math.ceil(_MIN_ROWS_BETWEEN_EVALUATIONS / len(rows))
                args.eval_delay = args.eval_delay or default_eval_delay(args, kwargs.get("eval_dataset") or [])
            shares = getattr(args, "join_share", JOIN_SHARE), getattr(args, "swap_share", SWAP_SHARE)
            rehearsal = list(build_dataset(self.inheritance.rehearsal, model)[0]) if self.inheritance else []
            rehearsal.sort(key=itemgetter("length"))
            names = collect_names(row["entities"] for row in rehearsal) | collect_names(rows["entities"])
            drilling = model.new_label_reader is not None and not any(rows["drills"])
            types = model.questionnaire.types
            collator = QuestionCollator(model.window_builder, types, *shares, names, drilling, rehearsal)
            kwargs.setdefault("data_collator", collator)
        use_cheap_dropout(model)
        super().__init__(model, args, **kwargs)
        self.card_examples = card_examples or EXAMPLES
        self.fixed_threshold = getattr(args, "threshold", None)
        if self.fixed_threshold is not None:
            model.config.threshold, model.config.score_scaling = self.fixed_threshold, [1.0, 0.0]
        if epochs_apart > 1:
            self.add_callback(SkipShortEpochs(epochs_apart))
        if self.eval_dataset is not None and args.eval_strategy != "no" and args.metric_for_best_model:
            self._suit_metric_to(_annotated(self.eval_dataset))
        if args.load_best_model_at_end:
            evaluations = args.num_train_epochs / epochs_apart
            patience = getattr(args, "early_stopping_patience", 0) or max(5, math.ceil(evaluations / 2))
            self.add_callback(StopWhenStale(patience))
        rotate_only_own_checkpoints(self)

    def _suit_metric_to(self, gold: list[Record]) -> None:
        """Replace the default metric for the best epoch where these records cannot give it. Refuse any other."""
        args, schema = self.args, self.model.questionnaire.schema
        wanted = args.metric_for_best_model.removeprefix("eval_")
        if wanted != "f1":
            if wanted not in (available := compute_metrics(gold, gold, schema)):
                raise InputError(f"the validation data cannot give the metric {wanted!r}. {suggest(wanted, available)}")
        elif (metric := epoch_metric(gold, schema)) is None:
            args.metric_for_best_model, args.load_best_model_at_end = None, False
            kind = "relation" if schema.relations else "entity"
            warnings.warn(f"the validation data has no {kind} to score, so the last epoch is kept", stacklevel=3)
        elif metric != wanted:
            args.metric_for_best_model = metric
            warnings.warn(f"the validation data is not fully annotated, so {metric} chooses the epoch", stacklevel=3)

    def train(self, *args: Any, **kwargs: Any) -> Any:
        result = super().train(*args, **kwargs)
        train_linker(self.model, getattr(self.model, "linking_records", ()), self.args.seed)
        self.model.config.int8_cost = self._measure_int8()
        return result

    def _measure_int8(self) -> float | None:
        """The relation F1 that int8 loses on the validation data, if that is enough to tell and int8 would be used."""
        gold = _annotated(self.eval_dataset or [])
        if sum(len(r["relations"]) for r in gold if r.get("complete") is not False) < MIN_RELATIONS_TO_TUNE:
            return None
        self.model.config.int8_cost = None
        int8 = RelationExtractionPipeline(merged_copy(self.model), device="cpu")
        if int8.precision != "int8":
            return None
        schema, threshold = self.model.questionnaire.schema, self.model.config.threshold
        exact, rounded = (
            compute_metrics(gold, self._extract(gold, threshold, extract=own), schema)["relation_f1"]
            for own in (None, int8)
        )
        return round(exact - rounded, 4)

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        """Give the layers after the encoder, which start from nothing, their own higher rate."""
        if self.optimizer is None:
            decayed = set(self.get_decay_parameter_names(self.model))
            head_rate = getattr(self.args, "head_learning_rate", HEAD_LEARNING_RATE)
            groups: dict[tuple[float, float], list[nn.Parameter]] = {}
            for name, weight in self.model.named_parameters():
                if weight.requires_grad:
                    in_encoder = name.startswith("encoder.")
                    rate = self.args.learning_rate * layer_share(name, self.model) if in_encoder else head_rate
                    groups.setdefault((rate, self.args.weight_decay * (name in decayed)), []).append(weight)
            kind, options = self.optimizer_cls_and_kwargs or self.get_optimizer_cls_and_kwargs(self.args, self.model)
            self.optimizer: Any = kind(
                [{"params": weights, "lr": rate, "weight_decay": decay} for (rate, decay), weights in groups.items()],
                **options,
            )
        return self.optimizer

    def evaluate(
        self, eval_dataset: Sequence[Record] | None = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        """Extract from the records' texts and score the result strictly, as far as they can support a score.

        Only the evaluations that training itself makes change the model's threshold and wording weights.
        """
        started = time.perf_counter()
        if eval_dataset is None and self.eval_dataset is None:
            raise InputError("there are no records to evaluate on; pass eval_dataset")
        gold = _annotated(self.eval_dataset if eval_dataset is None else eval_dataset)
        config = self.model.config
        calibrating = self.is_in_train and eval_dataset is None
        predicted = self._calibrate(gold) if calibrating else self.predict(gold)
        metrics = compute_metrics(gold, predicted, self.model.questionnaire.schema)
        if calibrating:
            config.validation_scores = summarise(metrics)
        metrics |= {"threshold": config.threshold, "runtime": time.perf_counter() - started}
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in metrics.items()}
        self.log(dict(metrics))
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(self, test_dataset: Sequence[Record], *args: Any, **kwargs: Any) -> list[Record]:
        """The model's record for each record's text."""
        return self._extract(list(test_dataset), self.model.config.threshold)

    def _calibrate(self, gold: list[Record]) -> list[Record]:
        """Set the wording weights, score scaling and threshold, and return the predictions under the last two."""
        config, questionnaire = self.model.config, self.model.questionnaire
        tally, config.score_scaling = WordingTally(questionnaire, gold), [1.0, 0.0]
        predicted = self._extract(gold, LOWEST_SCORE if self.fixed_threshold is None else self.fixed_threshold, tally)
        config.wording_weights = wording_weights(questionnaire, gather_object([dict(tally.counts)]))
        if self.fixed_threshold is None:
            judged = judge(gold, predicted, questionnaire.schema.symmetric)
            config.score_scaling, config.threshold = calibrate(*judged, self._earlier_calibration)
        for record in predicted:
            for relation in record["relations"]:
                relation["score"] = float(scale_scores(relation["score"], config.score_scaling))
        return [cut_at(record, config.threshold) for record in predicted]

    def _extract(
        self,
        records: list[Record],
        threshold: float,
        listener: Listener | None = None,
        extract: RelationExtractionPipeline | None = None,
    ) -> list[Record]:
        """Each process interviews its share, and all get every result."""
        precision = "bf16" if self.args.bf16 else "fp16" if self.args.fp16 else "fp32"
        extract = extract or RelationExtractionPipeline(
            self.model, device=self.model.device, precision=precision, listener=listener
        )
        size = math.ceil(len(records) / self.args.world_size)
        texts = [record["text"] for record in records[self.args.process_index * size :][:size]]
        quiet = self.args.disable_tqdm or not self.is_world_process_zero()
        # Links are learned only after the last epoch, so arguments are judged as they stand.
        own = self.inheritance and self.inheritance.own.to_dict()
        found = extract(iter(texts), schema=own, threshold=threshold, resolve=False, check_language=False)
        return gather_object(list(tqdm(found, "Evaluating", len(texts), leave=False, delay=2, disable=quiet)))

    def _save(self, output_dir: str | None = None, state_dict: dict[str, Any] | None = None) -> None:
        """Save merged weights, with any LoRA state beside them. The arguments, which may hold a token, stay out."""
        if self.args.should_save:
            folder = Path(output_dir or self.args.output_dir)
            self.model.save_pretrained(folder, state_dict=state_dict or merged_state(self.model))
            (folder / LORA_STATE_NAME).unlink(missing_ok=True)
            if lora_layers(self.model):
                save_file(trainable_state(self.model), folder / LORA_STATE_NAME)

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: nn.Module | None = None) -> None:
        saved = MrcEreConfig.from_pretrained(resume_from_checkpoint)
        lora_state = Path(resume_from_checkpoint, LORA_STATE_NAME)
        same = all(getattr(saved, name) == getattr(self.model.config, name) for name in ("schema", "base_encoder"))
        if not same or lora_state.exists() != bool(lora_layers(self.model)):
            raise InputError(
                f"{resume_from_checkpoint} was trained with another encoder, schema or --lora_rank, so it cannot be "
                "resumed. To start a new run from its weights, pass it as --model_name_or_path."
            )
        weights = lora_state if lora_state.exists() else Path(resume_from_checkpoint, "model.safetensors")
        self.model.load_state_dict(load_file(weights), strict=not lora_state.exists())
        self.model.config.update({name: getattr(saved, name) for name in CHOSEN_ON_VALIDATION})

    def _determine_best_metric(self, metrics: dict[str, float], trial: Any) -> bool:
        """A tie goes to the later checkpoint. Small validation sets tie often, long before training is done."""
        name = f"eval_{str(self.args.metric_for_best_model).removeprefix('eval_')}"
        # The follow-ups have no score until some relation is right.
        if name not in metrics:
            return False
        if metrics[name] == self.state.best_metric:
            self.state.best_metric = None
        return super()._determine_best_metric(metrics, trial)

    def _load_best_model(self) -> None:
        self.accelerator.wait_for_everyone()
        self._load_from_checkpoint(self.state.best_model_checkpoint)

    def create_model_card(self, model_name: str | None = None, **kwargs: Any) -> None:
        if self.is_world_process_zero():
            name = model_name or self.args.hub_model_id or Path(self.args.output_dir).resolve().name
            write_card(self._pipeline(self.model), self.args.output_dir, name, self.card_examples)

    def push_to_hub(
        self, commit_message: str | None = "End of training", token: str | None = None, **kwargs: Any
    ) -> Any:
        """Upload the model and its card. `Trainer` would upload all of `output_dir`, with any data lying there."""
        if not self.is_world_process_zero():
            return None
        if self.hub_model_id is None:
            self.init_hf_repo(token=token, private=kwargs.get("private"))
        self.save_model(_internal_call=True)
        return push_model(
            self._pipeline(MrcEreModel.from_pretrained(self.args.output_dir)),
            self.hub_model_id,
            examples=self.card_examples,
            token=token or self.args.hub_token,
            revision=kwargs.get("revision") or self.args.hub_revision,
            commit_message=commit_message,
        )

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        # A linker that is still untrained would give wrong names to whoever loads the model meanwhile.
        if self.args.hub_strategy != "end" and not self.model.linker:
            self.push_to_hub(f"Training in progress, step {self.state.global_step}")

    @staticmethod
    def _pipeline(model: MrcEreModel) -> RelationExtractionPipeline:
        return RelationExtractionPipeline(model, device=model.device, precision="fp32")


def _annotated(dataset: Sequence[Record]) -> list[Record]:
    records = list(dataset)
    if records and "text" not in records[0]:
        raise InputError("evaluation takes annotated records, not the rows that build_dataset makes of them")
    return records

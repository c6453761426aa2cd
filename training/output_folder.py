"""The folder that a training run writes to. A run replaces or deletes only what a run wrote."""

import json
import re
import shutil
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from mrc_ere.records_mrc_ere import InputError
from mrc_ere.storage.outputs import Output, same_file

from .arguments import HardwareArguments
from .lora import LORA_STATE_NAME

_STATE_NAME = "trainer_state.json"
_CHECKPOINT = re.compile(r"checkpoint-\d+")
_MODEL_FILE = re.compile(
    r"(config|generation_config|tokenizer|tokenizer_config|special_tokens_map|added_tokens|all_results)\.json"
    r"|model(-\d+-of-\d+)?\.safetensors(\.index\.json)?|(tokenizer|spm|spiece|sentencepiece\.bpe)\.model"
    rf"|chat_template\.jinja|\w+_mrc_ere\.py|{re.escape(LORA_STATE_NAME)}"
)
# The last three are left by Python, by a save that was cut short, and by macOS.
_STATE_FILE = re.compile(
    r"(optimizer|scheduler|scaler)\.pt|rng_state(_\d+)?\.pth|trainer_state\.json|training_args\.bin"
    r"|__pycache__|\.tmp\w+|\.DS_Store"
)
# Torch, safetensors and tokenizers each have their own exception and wording for a write that fails.
_FAILED_WRITE = re.compile(
    r"No space left|File too large|quota exceeded|not enough space|PytorchStreamWriter|unexpected pos \d"
)


class OutputFolder:
    """A run's `output_dir`. Making one refuses what would lose a file, before any slow work.

    Args:
        start: The model that the run starts from, which it may not replace.

    Attributes:
        resume_point: The checkpoint to resume from, if any.
    """

    def __init__(self, args: HardwareArguments, start: str | None) -> None:
        self._args, self._path = args, Path(args.output_dir)
        self._output = Output(self._path, is_folder=True)
        self._output.refuse_inputs([start])
        self._had_model = _is_model_config(self._path / "config.json")
        checkpoints = _checkpoints_in(self._path)
        self.resume_point = self._find_resume_point(checkpoints)
        self._continues = self.resume_point is not None and same_file(Path(self.resume_point).parent, self._path)

        written = [path.name for path in self._path.glob("*") if _MODEL_FILE.fullmatch(path.name)]
        self._output.refuse_others(["README.md", *written], self._is_own)
        if self._continues:
            return
        # They would be mistaken for this run's, so they have to go.
        self._output.refuse_others([checkpoint.name for checkpoint in checkpoints], _holds_only_own)
        if start and any(same_file(start, checkpoint) for checkpoint in checkpoints):
            raise InputError(f"{start} is read, and a new run in {self._path} would delete it. Choose another folder.")
        # A run that was to resume, and found only damaged checkpoints, starts again.
        unfinished = not args.resume_from_checkpoint or self.resume_point is not None
        has_checkpoint = unfinished and any((checkpoint / _STATE_NAME).exists() for checkpoint in checkpoints)
        if (self._had_model or has_checkpoint) and not args.overwrite_output_dir:
            raise InputError(
                f"{self._path} already holds a model. Choose another --output_dir, go on with "
                "--resume_from_checkpoint last, or replace it with --overwrite_output_dir."
            )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out, and turn a write that fails into one message."""
        with self._output.claimed() if self._args.process_index == 0 else nullcontext():
            try:
                yield
            except Exception as error:
                if isinstance(error, InputError) or not _FAILED_WRITE.search(str(error)):
                    raise
                raise InputError(
                    f"cannot save to {self._path}: the disk is full, or a limit on its use is reached. Make room, and "
                    "go on with --resume_from_checkpoint last."
                ) from None

    def train(self, trainer: Trainer) -> dict[str, float]:
        """Train, or resume, and return the run's metrics."""
        if self._args.should_save and not self._continues:
            _remove(_checkpoints_in(self._path))
        rotate_only_own_checkpoints(trainer)
        return trainer.train(self.resume_point).metrics

    def save(self, trainer: Trainer) -> None:
        """Save the finished model. An earlier one stays until the new one is whole."""
        args = self._args
        if args.process_index != 0:
            trainer.save_model(_internal_call=True)
            return
        with self._output.folder(self._is_own) as folder:
            trainer.save_model(str(folder), _internal_call=True)
            has_lora = (folder / LORA_STATE_NAME).exists()
        if self._had_model and not has_lora:
            (self._path / LORA_STATE_NAME).unlink(missing_ok=True)
        if args.push_to_hub:
            trainer.push_to_hub("Model save", revision=args.hub_revision)

    def _is_own(self, path: Path) -> bool:
        if path.name == "README.md":
            # A full disk leaves it empty.
            return path.is_file() and bool(re.match(rb"(?s)\Z|---\s.*?\n- mrc-ere\s.*?---", path.read_bytes()))
        # Pushing to the Hub saves the model here during the run.
        return _is_model_config(self._path / "config.json") and bool(_MODEL_FILE.fullmatch(path.name))

    def _find_resume_point(self, checkpoints: list[Path]) -> str | None:
        wanted = self._args.resume_from_checkpoint
        if not wanted:
            return None
        if wanted.lower() not in ("last", "true"):
            if damage := _find_damage(Path(wanted)):
                raise InputError(f"{wanted} is no training checkpoint that can be resumed: {damage}")
            return wanted
        for checkpoint in reversed(checkpoints):
            if not (damage := _find_damage(checkpoint)):
                return str(checkpoint)
            if self._args.should_log:
                print(f"Passing over {checkpoint}: {damage}", file=sys.stderr)
        return None


def rotate_only_own_checkpoints(trainer: Trainer) -> None:
    """Take `save_total_limit` over from `Trainer`, which deletes any folder whose name starts with "checkpoint-"."""
    if trainer.args.save_total_limit:
        trainer.add_callback(_Rotation(trainer.args.save_total_limit))
        trainer.args.save_total_limit = None


class _Rotation(TrainerCallback):
    """Keeps the best checkpoint and the latest ones."""

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def on_train_begin(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        """A run that resumes before a damaged checkpoint may remember a best one that has since been deleted."""
        if state.best_model_checkpoint and _find_damage(Path(state.best_model_checkpoint)):
            state.best_metric = state.best_global_step = state.best_model_checkpoint = None

    def on_save(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self._rotate(args, state, keep_latest=True)

    def on_train_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self._rotate(args, state, keep_latest=not state.best_model_checkpoint)

    def _rotate(self, args: TrainingArguments, state: TrainerState, keep_latest: bool) -> None:
        if not args.should_save or self._limit < 1:
            return
        own = list(filter(_holds_only_own, _checkpoints_in(Path(args.output_dir))))
        best = [path for path in own if same_file(path, state.best_model_checkpoint or "")]
        # Checkpoints ahead of this step are those of an attempt that was given up, and go first.
        latest = sorted(own, key=lambda path: (_step_of(path) > state.global_step, -_step_of(path)))
        needed = set(best + latest[:1] if keep_latest else best)
        spare = [path for path in latest if path not in needed]
        _remove(spare[max(0, self._limit - len(needed)) :])


def _step_of(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix("checkpoint-"))


def _checkpoints_in(folder: Path) -> list[Path]:
    """What is named as `Trainer` names a checkpoint, by step."""
    return sorted((path for path in folder.glob("checkpoint-*") if _CHECKPOINT.fullmatch(path.name)), key=_step_of)


def _holds_only_own(checkpoint: Path) -> bool:
    if checkpoint.is_symlink() or not checkpoint.is_dir():
        return False
    return all(_MODEL_FILE.fullmatch(path.name) or _STATE_FILE.fullmatch(path.name) for path in checkpoint.iterdir())


def _remove(checkpoints: list[Path]) -> None:
    for checkpoint in filter(_holds_only_own, checkpoints):
        shutil.rmtree(checkpoint)


def _is_model_config(path: Path) -> bool:
    try:
        return "model_type" in json.loads(path.read_bytes())
    except (OSError, ValueError, TypeError, RecursionError):
        return False


def _find_damage(checkpoint: Path) -> str | None:
    """Why a checkpoint cannot be resumed. A full disk or a power cut can leave any of its files short."""
    for name in _STATE_NAME, "config.json":
        if not (checkpoint / name).is_file():
            return f"it has no {name}"
    if not any(checkpoint.glob("model*.safetensors")):
        return "it has no model.safetensors"
    for path in sorted(checkpoint.iterdir()):
        if (_MODEL_FILE.fullmatch(path.name) or _STATE_FILE.fullmatch(path.name)) and not _is_whole(path):
            return f"its {path.name} is damaged"
    return None


def _is_whole(path: Path) -> bool:
    try:
        if path.suffix == ".json":
            return bool(json.loads(path.read_bytes()))
        if path.suffix == ".safetensors":
            with safe_open(path, "pt"):
                return True
    except (OSError, ValueError, SafetensorError):
        return False
    # Torch saves zip archives, whose table of contents comes last.
    return path.suffix not in (".pt", ".pth") or zipfile.is_zipfile(path)

"""The folder that a training run writes to."""

import shutil
from pathlib import Path

from mrc_ere.records_mrc_ere import InputError

from .arguments import HardwareArguments


def find_resume_point(args: HardwareArguments) -> str | None:
    """The checkpoint to resume from, if any. Refuses to overwrite a model unasked."""
    folder, wanted = Path(args.output_dir), args.resume_from_checkpoint
    if folder.is_file():
        raise InputError(f"--output_dir {folder} is a file")
    if wanted and wanted.lower() not in ("last", "true"):
        if not Path(wanted, "trainer_state.json").is_file():
            raise InputError(f"{wanted} is no training checkpoint: it has no trainer_state.json")
        return wanted
    # The state is written last, so a checkpoint that has it is whole.
    whole = [state.parent for state in folder.glob("checkpoint-[0-9]*/trainer_state.json")]
    if wanted and whole:
        return str(max(whole, key=lambda checkpoint: int(checkpoint.name.split("-")[1])))
    if (whole or (folder / "config.json").exists()) and not args.overwrite_output_dir:
        raise InputError(
            f"{folder} already holds a model. Choose another --output_dir, go on with --resume_from_checkpoint last, "
            "or replace it with --overwrite_output_dir."
        )
    return None


def remove_old_checkpoints(args: HardwareArguments) -> None:
    """Clear an overwritten run's checkpoints, which a later resume would mistake for this run's."""
    if args.should_save and args.overwrite_output_dir:
        for checkpoint in Path(args.output_dir).glob("checkpoint-[0-9]*"):
            shutil.rmtree(checkpoint)

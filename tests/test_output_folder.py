"""Training replaces and deletes only what training wrote."""

import shutil

import pytest
from test_outputs import snapshot

from mrc_ere.apps.cli import main
from mrc_ere.storage.outputs import Output
from mrc_ere.training.trainer import MrcEreTrainer

SHORT = ["--max_steps", "6", "--eval_strategy", "no", "--save_strategy", "steps", "--save_steps", "2"]


def put(folder, name, content="mine"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(content)


def checkpoints(folder):
    return sorted(path.name.removeprefix("checkpoint-") for path in folder.glob("checkpoint-*"))


@pytest.fixture(scope="module")
def finished(train_flags, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    main(["train", *train_flags, *SHORT, "--output_dir", str(folder)])
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "model")


@pytest.fixture
def train(run, train_flags, tmp_path):
    return lambda *flags: run("train", *train_flags, *SHORT, "--output_dir", tmp_path / "model", *flags)


@pytest.mark.parametrize("name", ["README.md", "config.json", "tokenizer.json", "checkpoint-1/mine.txt"])
def test_a_users_file_that_is_in_the_way_stops_the_run(train, tmp_path, name):
    put(tmp_path / "model", name)
    before = snapshot(tmp_path)
    status, _, error = train("--overwrite_output_dir")
    assert status == 1 and f"{name.split('/')[0]} is in the way" in error and snapshot(tmp_path) == before


def test_rotation_and_overwriting_spare_a_users_folders(train, folder, monkeypatch):
    put(folder, "checkpoint-2024-notes/mine.txt")
    shutil.copytree(folder / "checkpoint-4", folder / "checkpoint-best")
    (folder / "model.safetensors").chmod(0o600)
    save = MrcEreTrainer._save_checkpoint

    def save_and_meddle(self, *arguments, **options):
        save(self, *arguments, **options)
        put(folder, "checkpoint-2/notes.txt")

    monkeypatch.setattr(MrcEreTrainer, "_save_checkpoint", save_and_meddle)
    assert train("--overwrite_output_dir", "--save_total_limit", 1)[0] == 0
    assert checkpoints(folder) == ["2", "2024-notes", "6", "best"]
    assert (folder / "model.safetensors").stat().st_mode & 0o777 == 0o600 and not list(folder.glob(".*"))


@pytest.mark.parametrize("start", ["", "checkpoint-4"])
def test_a_run_does_not_replace_the_model_that_it_starts_from(train, folder, start):
    status, _, error = train("--overwrite_output_dir", "--model_name_or_path", folder / start)
    assert status == 1 and "is read" in error


def test_resuming_another_runs_checkpoint_does_not_overwrite_unasked(train, folder, finished):
    assert "already holds a model" in train("--resume_from_checkpoint", finished / "checkpoint-4")[2]


def test_one_run_trains_in_a_folder_at_a_time(train, folder):
    with Output(folder, is_folder=True).claimed():
        assert "another run is writing" in train("--overwrite_output_dir")[2]
    assert checkpoints(folder) == ["4", "6"]


@pytest.mark.parametrize(
    ("name", "size"), [("trainer_state.json", 0), ("optimizer.pt", 9000), ("model.safetensors", 9000)]
)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(train, folder, finished, name, size):
    damaged = folder / "checkpoint-6" / name
    damaged.write_bytes(damaged.read_bytes()[:size])
    status, _, error = train("--resume_from_checkpoint", damaged.parent)
    assert status == 1 and f"its {name} is damaged" in error
    status, _, error = train("--resume_from_checkpoint", "last")
    assert status == 0 and "Passing over" in error and checkpoints(folder) == ["4", "6"]
    assert (folder / "model.safetensors").read_bytes() == (finished / "model.safetensors").read_bytes()


@pytest.mark.parametrize(("share", "flags"), [(0.5, ["--save_strategy", "no"]), (0.5, []), (1.3, [])])
def test_a_full_disk_gets_one_message_and_leaves_the_earlier_model(train, folder, share, flags):
    resource = pytest.importorskip("resource")
    weights, limits = (folder / "model.safetensors").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    # The optimizer's state is twice the size of the weights.
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * len(weights)), limits[1]))
    try:
        status, _, error = train("--overwrite_output_dir", "--seed", 7, *flags)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1 and "the disk is full" in error.splitlines()[-1]
    assert (folder / "model.safetensors").read_bytes() == weights

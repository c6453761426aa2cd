import pytest
import torch
from hypothesis import settings
from samples import make_encoder, make_records, write_jsonl

import mrc_ere
from mrc_ere.apps.cli import main
from mrc_ere.int8 import cache

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
# The tiny models are faster without a second thread.
torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def own_int8_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("int8")
    cache.cached_assets_path = lambda *_: folder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def train_file(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("data") / "train.jsonl", make_records(240))


@pytest.fixture(scope="session")
def tiny_flags(encoder):
    return [
        *("--model_name_or_path", encoder, "--head_size", "48", "--bf16", "false"),
        *("--learning_rate", "2e-3", "--head_learning_rate", "5e-3", "--disable_tqdm", "true", "--use_cpu"),
    ]


@pytest.fixture(scope="session")
def train_flags(tiny_flags, train_file):
    return [*tiny_flags, "--train_file", train_file]


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory, train_flags):
    folder = tmp_path_factory.mktemp("model")
    main(["train", *train_flags, "--output_dir", str(folder), "--num_train_epochs", "24"])
    return folder


@pytest.fixture(scope="session")
def extract(checkpoint):
    return mrc_ere.load(checkpoint, precision="fp32")


@pytest.fixture
def run(capsys):
    """Run a command in this process, and return its exit status, stdout and stderr."""

    def run(*argv):
        capsys.readouterr()
        try:
            main([str(argument) for argument in argv])
            status = 0
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run

"""The bundled model: low-rank updates to a public encoder, and the layers after it, in fp16."""

import json
import re
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import AutoTokenizer

from mrc_ere.configuration_mrc_ere import MrcEreConfig
from mrc_ere.modeling_mrc_ere import MrcEreModel, load_encoder

FOLDER = Path(__file__).parent
WEIGHTS_NAME = "adapter.safetensors"
NAME = "default"


def is_bundled(name: object) -> bool:
    """Whether a name means this model. A folder of that name comes first."""
    return name == NAME and not Path(NAME).exists()


@torch.no_grad()
def load_default_model(folder: Path = FOLDER) -> MrcEreModel:
    """Fetch the encoder, from the cache after its first use, and merge the updates into it."""
    config = MrcEreConfig(**json.loads((folder / "config.json").read_text(encoding="utf-8")))
    model = MrcEreModel(config, load_encoder(config.base_encoder, config.base_encoder_revision))
    model.set_tokenizer(AutoTokenizer.from_pretrained(config.base_encoder, revision=config.base_encoder_revision))

    adapter = read_adapter(folder)
    for name, weight in model.named_parameters():
        if not name.startswith("encoder."):
            weight.copy_(adapter[name])
        elif f"{name}.up" in adapter:
            weight.addmm_(adapter[f"{name}.up"].float(), adapter[f"{name}.down"].float())
    return model.eval()


def read_adapter(folder: Path = FOLDER) -> dict[str, torch.Tensor]:
    return load_file(folder / WEIGHTS_NAME)


def rehearsal_texts() -> list[str]:
    """The invented sentences and passages of the model's recipe, without their labels."""
    recipe = FOLDER.parent / "recipes" / "general"

    def read(path: Path) -> str:
        # This takes out comments, facts, and the marks around each mention.
        return re.sub(r"(?m)^#.*| ::.*|\[(?=[^][|]+\|)|\|[^][|]+\]", "", path.read_text(encoding="utf-8"))

    sentences = [line for path in sorted(recipe.glob("sentences/*.txt")) for line in read(path).splitlines()]
    passages = [" ".join(passage.split()) for passage in read(recipe / "passages.txt").split("\n\n")]
    return list(filter(None, sentences + passages))

"""Runs the encoder in int8 on ONNX Runtime. A checkpoint loaded without this package goes without."""

import sys
from pathlib import Path

import torch
from torch import Tensor
from transformers import PreTrainedModel

from mrc_ere.runtime_mrc_ere import run_encoder
from mrc_ere.storage.digests import digest_file, digest_value, digest_weights
from mrc_ere.windows_mrc_ere import WindowBuilder

from .cache import cached
from .conversion import convert, weight_levels
from .session import start_session

_CALIBRATION_TEXTS = (
    "Mira Holt, 41, who lives in Denver, is a spokeswoman for Norvane Corp.",
    "Kestrel Airways (KA) said on May 3 that it had lost $4.2 million.",
    "LYON, France - The mayor's brother was found safe near the river, police said Tuesday.",
    '"We have no comment," Dr. Li told reporters in New York. Why not? Nobody knows!',
    "We propose a graph-based parser, and evaluate it on three corpora; accuracy rises by 2.5%.",
    "A 63-year-old man developed acute hepatitis after taking 20 mg of the drug for two weeks.",
    "Tomas Berg, Ana Reyes, Greta Lund",
    "Die Firma sitzt in Köln. Компания открыла завод. 林文在北京工作。",
)
_CALIBRATION_LABELS = ("employer", "sued by", "Which drug does X sell?")
_CHECK_TEXTS = (
    "Omar Reyes founded Altix in Lima, Peru, and sold it to Bluefield Labs in 1998.",
    "The method beats a strong baseline, but one patient reported a rash.",
)


class Int8Encoder:
    """The encoder as a function. Threads may share one."""

    def __init__(self, encoder: PreTrainedModel, window_builder: WindowBuilder) -> None:
        self._encoder, self._window_builder = encoder, window_builder
        sample = self._inputs(_CALIBRATION_TEXTS)

        def make() -> bytes:
            print("mrc-ere: converting the encoder to int8, to be kept for later starts", file=sys.stderr)
            return convert(encoder, self._embed(sample))

        config = {name: value for name, value in encoder.config.to_dict().items() if name != "_name_or_path"}
        method = digest_file(Path(__file__).with_name("conversion.py")), weight_levels(), sample["input_ids"].tolist()
        self._session = start_session(cached(digest_value([digest_weights(encoder), config, method]), make))

    def __call__(self, inputs: dict[str, Tensor]) -> Tensor:
        arrays = {name: tensor.numpy() for name, tensor in self._embed(inputs).items()}
        return torch.from_numpy(self._session.run(None, arrays)[0])

    @torch.no_grad()
    def drift(self) -> float:
        """The mean cosine distance from the encoder's own output, on texts that the conversion did not see."""
        inputs = self._inputs(_CHECK_TEXTS)
        similarity = torch.cosine_similarity(self(inputs), run_encoder(self._encoder, inputs).float(), dim=-1)
        return 1 - similarity[inputs["attention_mask"] > 0].mean().item()

    def _inputs(self, texts: tuple[str, ...]) -> dict[str, Tensor]:
        builder = self._window_builder
        labels = list(map(builder.label_ids, _CALIBRATION_LABELS)) if builder.config.reads_labels_beside else []
        return builder.inputs(list(map(builder.whole, texts)), None, torch.device("cpu"), [labels] * len(texts))[0]

    def _embed(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        """Words are looked up in torch, since a second copy of their table would outweigh the converted model."""
        others = {name: tensor for name, tensor in inputs.items() if name != "input_ids"}
        return {"inputs_embeds": self._encoder.get_input_embeddings()(inputs["input_ids"]).detach().float(), **others}

"""Turns any encoder into an ONNX model whose linear layers multiply in int8.

A text's output is the same to the last bit in any batch. Nearly the same would not do: the smallest difference flips
a rounding sooner or later, and a few layers on it has grown as large as int8's whole error.
"""

import logging
import warnings
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from mrc_ere.runtime_mrc_ere import frozen_copy, run_encoder

# The first in which QuantizeLinear takes a scale for each block of a row.
_OPSET = 21
# A channel that peaks above nine in ten of its layer's channels is an outlier.
_USUAL_PEAK = 0.9
# How much of an outlier's excess moves into the weights, as a power. Most peaks of a wide input are single pieces,
# which have their own scale, so there more only costs the weights their precision.
_SMOOTHING, _WIDE_SMOOTHING = 0.75, 0.3
_TOP_BYTE = 255
# The floats in the widest vector register.
_LANES = 16


class _Int8Linear(nn.Module):
    """A linear layer that exists only to be exported. It scales each piece's input to bytes, whatever the others are.

    A piece has one scale for all channels, so a few outliers would leave the rest almost no levels. Each channel's
    mean therefore moves into the bias. Channels that still stand out are scaled down, and their weights up
    (SmoothQuant, Xiao et al., 2023).

    Args:
        seen: The layer's inputs on a sample of text, shape (pieces, inputs).
        levels: The largest weight.
    """

    def __init__(self, linear: nn.Linear, seen: Tensor, levels: int) -> None:
        super().__init__()
        # The wide input of a feed-forward layer's second half is mostly near zero as it is.
        self.is_wide = linear.in_features > linear.out_features
        means = torch.zeros(linear.in_features) if self.is_wide else seen.mean(dim=0)
        peaks = (seen - means).abs().amax(dim=0)
        smoothing = _WIDE_SMOOTHING if self.is_wide else _SMOOTHING
        excess = (peaks / peaks.quantile(_USUAL_PEAK).clamp(min=1e-6)).clamp(min=1) ** smoothing
        self.means, self.damping = nn.Buffer(means), nn.Buffer(1 / excess)
        self.zero_point = _best_zero_point(self._even_out(seen))

        weight = linear.weight.T * excess[:, None]  # (inputs, outputs)
        self.weight_scales = nn.Buffer(weight.abs().amax(dim=0).clamp(min=1e-12) / levels)
        self.weight = nn.Buffer((weight / self.weight_scales).round().to(torch.int8).contiguous())
        self.bias = nn.Buffer(nn.functional.linear(means, linear.weight, linear.bias))

    def forward(self, inputs: Tensor) -> Tensor:
        evened = self._even_out(inputs)
        scales = _piece_scales(evened, self.zero_point)
        # The runtime's one-step DynamicQuantizeMatMul would take a single scale for the whole batch.
        quantised = torch.onnx.ops.symbolic(
            "QuantizeLinear",
            (evened, scales, torch.full_like(scales, self.zero_point, dtype=torch.uint8)),
            {"axis": -1, "block_size": len(self.weight)},
            dtype=torch.uint8,
            shape=inputs.shape,
            version=_OPSET,
        )
        unit_scale, zero_point = torch.tensor(1.0), torch.tensor(self.zero_point, dtype=torch.uint8)
        product = torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (quantised, self.weight, unit_scale, self.weight_scales, zero_point),
            dtype=inputs.dtype,
            shape=(*inputs.shape[:-1], len(self.bias)),
            version=1,
        )
        return product * scales + self.bias

    def _even_out(self, inputs: Tensor) -> Tensor:
        return (inputs if self.is_wide else inputs - self.means) * self.damping


def _piece_scales(inputs: Tensor, zero_point: int) -> Tensor:
    """The smallest step at which each piece fits in bytes, if `zero_point` stands for 0. Shape (..., 1)."""
    above = inputs.amax(dim=-1, keepdim=True) / (_TOP_BYTE - zero_point)
    below = inputs.amin(dim=-1, keepdim=True) / -zero_point
    return torch.maximum(above, below).clamp(min=1e-12)


def _best_zero_point(seen: Tensor) -> int:
    """The byte for 0 that gives the finest steps. It is low after GELU, which has only small negative values."""
    extremes = torch.stack(seen.aminmax(dim=-1), dim=-1)
    return min(range(8, _TOP_BYTE, 8), key=lambda zero_point: _piece_scales(extremes, zero_point).mean().item())


def _softmax_in_whole_registers(scores: Any, dim: int, dtype: int = -1) -> Any:
    """Softmax in ONNX, on rows padded to a multiple of `_LANES`. The exporter calls it with torch's arguments.

    On ARM and older x86, the runtime sums a row's last few values apart from the rest. The sum's last bit would then
    depend on how much padding follows the text.
    """
    # This import takes seconds, which a start from the cache does not need to spend.
    from onnxscript import opset21

    # Its annotations do not know that the exporter also takes plain numbers.
    op: Any = opset21
    start, length = op.Constant(value_ints=[0]), op.Gather(op.Shape(scores), [dim])
    padding = op.Concat(start, op.Mod(op.Neg(length), [_LANES]), axis=0)
    padded = op.Pad(scores, padding, torch.finfo(torch.float32).min, [dim])
    return op.Slice(op.Softmax(padded, axis=dim), start, length, [dim])


def weight_levels() -> int:
    """The largest weight. Without VNNI, x86 adds two products in 16 bits, which full bytes would overflow."""
    features = torch.cpu.get_capabilities()
    return 63 if features.get("sse2") and not (features.get("avx512_vnni") or features.get("avx_vnni")) else 127


class _LastHiddenState(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        return run_encoder(self.encoder, inputs)


def _inputs_of_linear_layers(encoder: nn.Module, sample: dict[str, Tensor]) -> dict[str, Tensor]:
    """What each layer reads, by its name, without padding. Shape (pieces, inputs)."""
    names = {module: name for name, module in encoder.named_modules() if isinstance(module, nn.Linear)}
    is_text = sample["attention_mask"] > 0
    seen: dict[str, list[Tensor]] = defaultdict(list)

    def record(layer: nn.Linear, args: tuple[Tensor]) -> None:
        # Some inputs are no text: DeBERTa also passes its positions through the attention's layers.
        inputs = args[0][is_text] if args[0].shape[:-1] == is_text.shape else args[0].flatten(0, -2)
        seen[names[layer]].append(inputs)

    for layer in names:
        layer.register_forward_pre_hook(record)
    run_encoder(encoder, sample)
    return {name: torch.cat(inputs) for name, inputs in seen.items()}


@torch.no_grad()
def convert(encoder: PreTrainedModel, sample: dict[str, Tensor]) -> bytes:
    """The serialised model. It takes the inputs that `sample` has, whose text also shows where the outliers are."""
    twin = frozen_copy(encoder, torch.float32).eval()
    twin.set_attn_implementation("eager")
    for name, seen in _inputs_of_linear_layers(twin, sample).items():
        twin.set_submodule(name, _Int8Linear(twin.get_submodule(name), seen, weight_levels()))

    # The exporter reports on torchvision and on its own internals.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        any_size = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
        program = torch.onnx.export(
            _LastHiddenState(twin).eval(),
            kwargs={"inputs": sample},
            input_names=list(sample),
            dynamic_shapes={"inputs": dict.fromkeys(sample, any_size)},
            opset_version=_OPSET,
            custom_translation_table={torch.ops.aten.softmax.int: _softmax_in_whole_registers},
            verbose=False,
        )
    assert program is not None
    return program.model_proto.SerializeToString()

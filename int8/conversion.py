"""Turns any encoder into an ONNX model whose linear layers multiply in int8."""

import logging
import warnings

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from mrc_ere.runtime_mrc_ere import frozen_copy, run_encoder

# A channel that peaks above nine in ten of its layer's channels is an outlier.
_USUAL_PEAK = 0.9
# How much of an outlier's excess moves into the weights, as a power. Where each piece has its own scale, more only
# costs the weights their precision.
_SMOOTHING, _WIDE_SMOOTHING = 0.75, 0.3
# Scaling a quieter piece up would only stretch GELU's negative values.
_LOWEST_TOP = 0.5


class _Int8Linear(nn.Module):
    """A linear layer that exists only to be exported. ONNX Runtime quantises its input at each call.

    That uses one scale for all channels, so a few outliers would leave the rest almost no levels. Such channels are
    scaled down, and their weights up (SmoothQuant, Xiao et al., 2023). The wide input of a feed-forward layer's
    second half also differs greatly from piece to piece, so there each piece is scaled on its own.
    """

    def __init__(self, linear: nn.Linear, peaks: Tensor, levels: int) -> None:
        super().__init__()
        self.is_wide = linear.in_features > linear.out_features
        smoothing = _WIDE_SMOOTHING if self.is_wide else _SMOOTHING
        excess = (peaks / peaks.quantile(_USUAL_PEAK).clamp(min=1e-6)).clamp(min=1) ** smoothing
        weight = linear.weight.detach().T * excess[:, None]  # (inputs, outputs)
        scales = weight.abs().amax(dim=0).clamp(min=1e-12) / levels
        self.damping, self.scales = nn.Buffer(1 / excess), nn.Buffer(scales)
        self.weight = nn.Buffer((weight / scales).round().to(torch.int8).contiguous())
        self.bias = nn.Buffer(torch.zeros_like(scales) if linear.bias is None else linear.bias.detach())

    def forward(self, inputs: Tensor) -> Tensor:
        damped = inputs * self.damping
        if not self.is_wide:
            return self._multiply(damped, None, self.bias)
        tops = damped.amax(dim=-1, keepdim=True).clamp(min=_LOWEST_TOP)
        return self._multiply(damped * (1 / tops)) * tops + self.bias

    def _multiply(self, inputs: Tensor, *zero_point_and_bias: Tensor | None) -> Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (inputs, self.weight, self.scales, *zero_point_and_bias),
            dtype=inputs.dtype,
            shape=(*inputs.shape[:-1], len(self.scales)),
            version=1,
        )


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


@torch.no_grad()
def convert(encoder: PreTrainedModel, sample: dict[str, Tensor]) -> bytes:
    """The serialised model. It takes the inputs that `sample` has, whose text also shows where the outliers are."""
    twin = frozen_copy(encoder, torch.float32).eval()
    twin.set_attn_implementation("eager")
    linears = {name: module for name, module in twin.named_modules() if isinstance(module, nn.Linear)}
    peaks: dict[nn.Module, Tensor] = {}
    for linear in linears.values():
        linear.register_forward_pre_hook(
            lambda layer, args: peaks.update({layer: args[0].flatten(0, -2).abs().amax(0)})
        )
    twin(**sample)
    for name, linear in linears.items():
        if linear in peaks:
            twin.set_submodule(name, _Int8Linear(linear, peaks[linear], weight_levels()))

    # The exporter reports on torchvision and on its own internals.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        any_size = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
        program = torch.onnx.export(
            _LastHiddenState(twin).eval(),
            kwargs={"inputs": sample},
            input_names=list(sample),
            dynamic_shapes={"inputs": dict.fromkeys(sample, any_size)},
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    return program.model_proto.SerializeToString()

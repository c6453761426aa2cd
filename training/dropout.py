"""Dropout that is cheap on a CPU, where torch's own takes a tenth of a training step."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel


class _SixteenBitDropout(nn.Dropout):
    """Decides four values with each random number. Torch draws one for each value, on a single thread."""

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and values.is_cpu and 0 < self.p < 1):
            return super().forward(values)
        numbers = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        kept = numbers.view(torch.int16)[: values.numel()].view(values.shape) >= int((self.p - 0.5) * 2**16)
        return values * kept.to(values.dtype).div_(1 - self.p)


def use_cheap_dropout(model: nn.Module) -> None:
    for name, module in list(model.named_modules()):
        if type(module) is nn.Dropout:
            model.set_submodule(name, _SixteenBitDropout(module.p).train(module.training))


def drop_encoder_dropout(encoder: PreTrainedModel) -> None:
    """Data that is seen only once or twice needs none, and trains a sixth faster without."""
    for module in encoder.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
    # Without dropout torch would choose its fused attention, whose backward pass is slow on a CPU.
    encoder.set_attn_implementation("eager")

"""Dropout that is cheap on a CPU, where torch's own takes a tenth of a training step."""

import torch
from torch import Tensor, nn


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

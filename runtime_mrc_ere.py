"""How the encoder runs on this machine: its number format, and the memory that it leaves behind."""

import copy
import ctypes
import os
import platform
import warnings
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .readers_mrc_ere import Encode
from .records_mrc_ere import InputError, require_choice
from .windows_mrc_ere import WindowBuilder

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# The mean cosine distance from fp32 that int8 may have. At 0.01, RoBERTa lost 0.7 relation F1.
MAX_INT8_DRIFT = 0.005
# The relation F1 that it may lose on a model's validation data.
MAX_INT8_COST = 0.005
# A smaller encoder takes less time than the layers after it, so converting would not pay.
_MIN_WEIGHTS_FOR_INT8 = 5_000_000
# Added to an attention score, this leaves exactly no weight, and still fits in fp16.
_UNSEEN = -1e4


def choose_device(precision: str) -> torch.device:
    """A GPU if there is one and the precision runs on it. Apple's does not count where the CPU can run int8."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if accelerator is None or precision == "int8":
        return torch.device("cpu")
    prefers_int8 = accelerator.type == "mps" and precision == "auto" and find_spec("mrc_ere")
    return torch.device("cpu") if prefers_int8 else accelerator


def fastest_precision(device: torch.device) -> str:
    """The fastest floating-point format that the device computes in hardware. Emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    if device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
        return "bf16"
    return "fp32"


def choose_encoder(encoder: nn.Module, window_builder: WindowBuilder, precision: str) -> tuple[str, Encode]:
    """The precision that runs, which for "auto" is the fastest sound one, and the encoder as a function in it."""
    _use_one_thread_after_a_fork()
    require_choice("precision", precision, ["auto", "int8", *DTYPES])
    if precision == "int8":
        encode, drift = _int8_encoder(encoder, window_builder)
        if not drift <= MAX_INT8_DRIFT:
            warnings.warn(f"int8 drifts from fp32 by {drift:.3f} on this model, which costs accuracy", stacklevel=2)
        return precision, encode
    if precision == "auto":
        weights = sum(weight.numel() for name, weight in encoder.named_parameters() if "embed" not in name)
        if weights >= _MIN_WEIGHTS_FOR_INT8 and (window_builder.config.int8_cost or 0) <= MAX_INT8_COST:
            try:
                encode, drift = _int8_encoder(encoder, window_builder)
                if drift <= MAX_INT8_DRIFT:
                    return "int8", encode
                warnings.warn(f"int8 drifts by {drift:.3f} on this model, so it runs in a slower format", stacklevel=2)
            except InputError as error:
                # On a GPU, or without the package, nobody expects int8.
                if next(encoder.parameters()).is_cpu and not isinstance(error.__cause__, ModuleNotFoundError):
                    warnings.warn(f"{error}. It runs in a slower format.", stacklevel=2)
        precision = fastest_precision(next(encoder.parameters()).device)
    return precision, encoder_in(encoder, precision)


@cache
def _use_one_thread_after_a_fork() -> None:
    """A forked worker, such as one of `Dataset.map`, would wait for ever on the threads that stayed with its parent."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))


def _int8_encoder(encoder: nn.Module, window_builder: WindowBuilder) -> tuple[Encode, float]:
    if not next(encoder.parameters()).is_cpu:
        raise InputError("int8 runs only on a CPU")
    try:
        # By name, since an import statement would make every checkpoint require the package.
        encode = import_module("mrc_ere.int8").Int8Encoder(encoder, window_builder)
        return encode, encode.drift()
    except ImportError as error:
        raise InputError(f"int8 needs the mrc-ere package with its dependencies: {error}") from error
    # The exporter and the runtime share no class of errors.
    except Exception as error:
        raise InputError(f"this encoder cannot run in int8: {' '.join(str(error).split())[:300]}") from error


def run_encoder(encoder: nn.Module, inputs: dict[str, Tensor]) -> Tensor:
    if "position_ids" in inputs:
        inputs = {**inputs, **_with_labels_apart(encoder, inputs["attention_mask"], inputs["position_ids"])}
    return encoder(**inputs).last_hidden_state


def _with_labels_apart(encoder: Any, parts: Tensor, positions: Tensor) -> dict[str, Tensor]:
    """Let each piece see the text and its own label. No label can then change the text's reading, or another's.

    Args:
        parts, positions: As `WindowBuilder.inputs` gives them, shape (rows, pieces).
    """
    sees = (parts[:, None, :] == 1) | (parts[:, None, :] == parts[:, :, None])  # (rows, pieces, pieces)
    # RoBERTa and its kin start to count after their padding's id.
    first_position = getattr(encoder.embeddings, "padding_idx", -1) + 1
    mask = torch.where(sees, 0.0, _UNSEEN).to(encoder.dtype)
    return {"attention_mask": mask[:, None], "position_ids": positions + first_position}


def encoder_in(encoder: nn.Module, precision: str) -> Encode:
    """The encoder as a function. Another format gets its own copy, so that saved weights never change."""
    dtype = DTYPES[precision]
    if next(encoder.parameters()).dtype != dtype:
        encoder = frozen_copy(encoder, dtype)
    return partial(run_encoder, encoder)


def frozen_copy(encoder: PreTrainedModel, dtype: torch.dtype) -> PreTrainedModel:
    # Handing deepcopy the converted weights spares it a full-size copy of each.
    converted = {id(p): nn.Parameter(p.detach().to(dtype), requires_grad=False) for p in encoder.parameters()}
    return copy.deepcopy(encoder, converted)


_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
# From malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def keep_freed_memory() -> None:
    """Reuse large blocks. Otherwise each gradient goes back to the kernel, which costs a fifth of a training step."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_MAX, 0)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, -1)


def release_freed_memory() -> None:
    """Give back the gaps that batches of ever-changing shapes leave in the heap: a gigabyte over a long document."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)

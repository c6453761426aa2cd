"""Starts ONNX Runtime."""

import os
from typing import Any

import torch


def start_session(model: bytes) -> Any:
    """An `InferenceSession` on as many threads as torch has."""
    # Unless this is set before it is imported, the runtime reports its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 3
    # Torch needs the cores between two calls.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Each of these makes one kernel that is slower than those it replaces.
    slow_fusions = ["SkipLayerNormFusion", "BiasGeluFusion"]
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"], disabled_optimizers=slow_fusions)

"""Networks run on the CPU by ONNX Runtime, which starts in a tenth of torch's time."""

from __future__ import annotations

from collections.abc import Callable

import onnxruntime

from polcam.files.weights import Weights
from polcam.sensor.layout import Array


def make_forward(weights: Weights) -> Callable[[Array], Array]:
    onnxruntime.disable_telemetry_events()
    settings = onnxruntime.SessionOptions()
    settings.log_severity_level = 3
    # Threads that spin between layers would starve those that read and write other frames.
    settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A memory plan for each size of tile would hold on to the memory of all.
    settings.enable_mem_pattern = False
    names = list(weights.graph.supplied)
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(weights.tensors[name]) for name in names]
    settings.add_external_initializers(names, values)
    session = onnxruntime.InferenceSession(weights.graph.onnx, settings, ["CPUExecutionProvider"])
    return lambda features: session.run(None, {"input": features[None]})[0][0]

"""Networks run on the CPU by ONNX Runtime, which starts in a tenth of torch's time."""

from __future__ import annotations

import functools
from collections.abc import Callable

import onnxruntime

from polcam.files.weights import Weights
from polcam.sensor.layout import Array


@functools.cache
def _set_up() -> None:
    onnxruntime.disable_telemetry_events()
    # One pool of memory for all networks, which take turns: each would keep its own peak.
    pool = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator(pool, None)


def make_forward(weights: Weights, threads: int = 0) -> Callable[[Array], Array]:
    """With no number of `threads`, it uses every core."""
    _set_up()
    settings = onnxruntime.SessionOptions()
    settings.log_severity_level = 3
    settings.intra_op_num_threads = threads
    settings.add_session_config_entry("session.use_env_allocators", "1")
    # Threads that spin between layers would starve those that read and write other frames.
    settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A memory plan for each size of tile would hold on to the memory of all.
    settings.enable_mem_pattern = False
    names = list(weights.graph.supplied)
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(weights.tensors[name]) for name in names]
    settings.add_external_initializers(names, values)
    session = onnxruntime.InferenceSession(weights.graph.onnx, settings, ["CPUExecutionProvider"])
    return lambda features: session.run(None, {"input": features[None]})[0][0]

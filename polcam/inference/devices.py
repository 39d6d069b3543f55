"""Choosing what runs a network. Each back end is imported only when it is chosen."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager

from polcam.files.weights import Weights
from polcam.inference.tiling import Runner
from polcam.sensor.layout import Array

# The device of a batch. Two passes on half of the cores each beat one on all by a tenth.
CPU_HALVES = "cpu-halves"
CPUS = ("cpu", CPU_HALVES)

# One pass already uses every core, and taking turns bounds the memory.
_turn = threading.Lock()
_two_at_once = threading.Semaphore(2)


def make_runner(weights: Weights, device_name: str) -> Runner:
    halves = device_name == CPU_HALVES
    forward = None if device_name.lower() in CPUS else _on_a_gpu(weights, device_name)
    if forward is None:
        from polcam.inference import onnx_backend

        threads = max((os.cpu_count() or 1) // 2, 1) if halves else 0
        forward = onnx_backend.make_forward(weights, threads)
    turn: AbstractContextManager[object] = _two_at_once if halves else _turn

    def in_turn(features: Array) -> Array:
        with turn:
            return forward(features)

    return Runner(in_turn, weights.graph.stride, weights.graph.reach)


def _on_a_gpu(weights: Weights, name: str) -> Callable[[Array], Array] | None:
    from polcam.inference import torch_backend

    device = torch_backend.choose_device(name)
    return None if device.type == "cpu" else torch_backend.make_forward(weights, device)

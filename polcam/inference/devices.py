"""Choosing what runs a network. Each back end is imported only when it is chosen."""

from __future__ import annotations

import threading

from polcam.files.weights import Weights
from polcam.inference.tiling import Runner
from polcam.sensor.layout import Array

# One pass already uses every core, and taking turns bounds the memory.
_turn = threading.Lock()


def make_runner(weights: Weights, device_name: str) -> Runner:
    forward = None
    if device_name.lower() != "cpu":
        from polcam.inference import torch_backend

        device = torch_backend.choose_device(device_name)
        if device.type != "cpu":
            forward = torch_backend.make_forward(weights, device)
    if forward is None:
        from polcam.inference import onnx_backend

        forward = onnx_backend.make_forward(weights)

    def in_turn(features: Array) -> Array:
        with _turn:
            return forward(features)

    return Runner(in_turn, weights.graph.stride, weights.graph.reach)

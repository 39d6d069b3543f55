"""A torch network's graph in ONNX, so that the CPU can run it without importing torch."""

from __future__ import annotations

import logging
import warnings
from typing import Any

import onnx
import torch
from torch import nn

from polcam.files.weights import Graph


def export_graph(network: nn.Module, channels: int, stride: int, reach: int) -> Graph:
    """The graph alone: its weights, named as in `state_dict`, are supplied when it is run."""
    example = torch.zeros(1, channels, 2 * stride, 3 * stride)
    sides = {axis: stride * torch.export.Dim(name) for axis, name in ((2, "rows"), (3, "columns"))}
    # The exporter warns of torchvision's absence and of its own deprecations.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network.cpu().eval(),
            (example,),
            input_names=["input"],
            dynamic_shapes=(sides,),
            opset_version=18,
            optimize=False,  # it would merge and rename weights by their values
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    # Stack traces in the metadata would give away the trainer's paths.
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    names = network.state_dict().keys()
    for tensor in graph.initializer:
        if tensor.name in names:
            onnx.external_data_helper.set_external_data(tensor, "weights")
            tensor.ClearField("raw_data")
    return Graph(model.SerializeToString(), stride, reach)

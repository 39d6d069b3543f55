"""A torch network in ONNX, so that the CPU can run it without importing torch."""

from __future__ import annotations

import copy
import logging
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from polcam.files.weights import Graph
from polcam.networks.base import Network
from polcam.sensor.layout import Array

_SMALL = 256  # elements


def export_graph(network: Network, examples: Iterable[Tensor]) -> Graph:
    """The network with its tolerant convolutions in 8 bits, which saves a quarter of the time.

    `examples` are inputs, (1, channels, rows, columns), that show the range of its activations.
    """
    inputs = [example.contiguous().numpy() for example in examples]
    network = copy.deepcopy(network).cpu().eval()
    for weight in network.parameters():
        weight.data = weight.data.contiguous()  # the exporter trips on channels-last ones
    with _quiet():
        exported = _exported(network, inputs[0].shape[1], network.stride)
        model = _quantized(exported, network.tolerant(), inputs)
    graph = model.graph
    # Stack traces in the metadata would give away the trainer's paths.
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    # Weights that came through unchanged are supplied when it is run, not stored twice.
    state, supplied = network.state_dict(), []
    for tensor in graph.initializer:
        values = onnx.numpy_helper.to_array(tensor)
        if (
            values.size > _SMALL
            and tensor.name in state
            and np.array_equal(values, state[tensor.name])
        ):
            onnx.external_data_helper.set_external_data(tensor, "weights")
            tensor.ClearField("raw_data")
            supplied.append(tensor.name)
    return Graph(model.SerializeToString(), network.stride, network.reach, tuple(supplied))


@contextmanager
def _quiet() -> Iterator[None]:
    """The tools warn of torchvision's absence, their own deprecations and steps not needed."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)


def _exported(network: nn.Module, channels: int, stride: int) -> onnx.ModelProto:
    sides = {axis: stride * torch.export.Dim(name) for axis, name in ((2, "rows"), (3, "columns"))}
    program = torch.onnx.export(
        network,
        (torch.zeros(1, channels, 2 * stride, 3 * stride),),
        input_names=["input"],
        dynamic_shapes=(sides,),
        opset_version=18,
        optimize=False,  # it would merge and rename weights by their values
        verbose=False,
    )
    assert program is not None
    return program.model_proto


class _Examples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, inputs: list[Array]) -> None:
        self._feeds = iter({"input": features} for features in inputs)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._feeds, None)


def _quantized(model: onnx.ModelProto, weights: set[str], inputs: list[Array]) -> onnx.ModelProto:
    convolutions = [node.name for node in model.graph.node if weights.intersection(node.input)]
    if not convolutions:
        return model
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "quantized.onnx")
        onnx.save(model, source)
        quantization.quantize_static(
            source,
            target,
            _Examples(inputs),
            quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv"],
            nodes_to_quantize=convolutions,
            per_channel=True,
            reduce_range=True,  # with all 8 bits, sums overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            # The mean of the examples' ranges: the widest would double the rounding.
            extra_options={"CalibMovingAverage": True},
        )
        return onnx.load(target)

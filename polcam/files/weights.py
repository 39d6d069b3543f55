"""Weights that describe and check themselves: safetensors with JSON and a SHA-256."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from polcam.errors import PolcamError, reading
from polcam.files.atomic import write_bytes
from polcam.options import Trainable
from polcam.sensor.layout import Array

_ONNX, _ABOUT = "graph/onnx", "graph/json"
_REMEDY = "Copy or train it again; for the weights that come with polcam, reinstall polcam"


class Description(msgspec.Struct, frozen=True, kw_only=True):
    version: Literal[1] = 1
    method: Trainable
    encoding: int  # version of the network's input
    network: dict[str, Any]  # the architecture's settings
    recipe: dict[str, Any] = {}
    started_from: str | None = None  # the SHA-256 of the weights that were fine-tuned
    trained_on: tuple[str, ...] = ()  # names of images, and identities of captures
    held_out: tuple[str, ...] = ()
    validation: dict[str, dict[str, float]] = {}


@dataclass(frozen=True)
class Graph:
    """The network for the CPU, exported from torch."""

    onnx: bytes
    stride: int  # sides must be multiples of this
    reach: int  # how far away an input can affect an output
    supplied: tuple[str, ...]  # the tensors that it takes from the rest of the file


@dataclass(frozen=True)
class Weights:
    description: Description
    graph: Graph
    tensors: dict[str, Array]
    sha256: str


def shipped_weights(method: str) -> Path:
    return Path(str(resources.files("polcam.models") / f"{method}.safetensors"))


def _checksum(description: str, tensors: dict[str, Array]) -> str:
    digest = hashlib.sha256(description.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name}{tensor.shape}{tensor.dtype}".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()


def write_weights(
    path: Path, description: Description, graph: Graph, tensors: dict[str, Array]
) -> None:
    text = msgspec.json.encode(description).decode()
    # safetensors writes an array's memory as it lies, whatever its strides.
    tensors = {name: tensor.copy(order="C") for name, tensor in tensors.items()}
    tensors[_ONNX] = np.frombuffer(graph.onnx, np.uint8)
    about = msgspec.json.encode([graph.stride, graph.reach, graph.supplied])
    tensors[_ABOUT] = np.frombuffer(about, np.uint8)
    metadata = {"polcam": text, "sha256": _checksum(text, tensors)}
    write_bytes(path, safetensors.numpy.save(tensors, metadata))


def read_weights(path: Path) -> Weights:
    try:
        with reading(path), path.open("rb"), safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if "polcam" not in metadata:
                raise PolcamError(
                    path, "does not hold polcam weights", "Make some with `polcam train`"
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError) as error:
        raise PolcamError(
            path, f"is damaged or is not a weights file ({error})", _REMEDY
        ) from error
    if _checksum(metadata["polcam"], tensors) != metadata.get("sha256"):
        raise PolcamError(path, "is damaged: its checksum does not match", _REMEDY)
    try:
        description = msgspec.json.decode(metadata["polcam"], type=Description)
    except msgspec.DecodeError as error:
        raise PolcamError(
            path, f"is in an unknown weights format ({error})", "Upgrade polcam"
        ) from error
    about = msgspec.json.decode(tensors.pop(_ABOUT).data, type=tuple[int, int, tuple[str, ...]])
    graph = Graph(tensors.pop(_ONNX).tobytes(), *about)
    return Weights(description, graph, tensors, metadata["sha256"])

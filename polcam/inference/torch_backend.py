"""Networks run by torch, on the CPU, CUDA or MPS. Importing this module imports torch."""

from __future__ import annotations

import threading

import torch

from polcam.errors import PolcamError
from polcam.files.weights import Weights
from polcam.inference.tiling import Runner
from polcam.networks.mosaic_unet import MosaicUNet
from polcam.sensor.layout import Array


def choose_device(name: str) -> torch.device:
    """The device of this name; for `auto`, the fastest that there is."""
    found = [f"cuda:{k}" for k in range(torch.cuda.device_count())]
    found += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    wanted = {"auto": found[0], "cuda": "cuda:0"}.get(name.lower(), name.lower())
    if wanted not in found:
        raise PolcamError(
            "--device", f"this machine has no {name!r}", f"Use auto or {', '.join(found)}"
        )
    return torch.device(wanted)


def make_runner(weights: Weights, device_name: str) -> Runner:
    device = choose_device(device_name)
    # On the meta device no random start is drawn, so the caller's generator is left alone.
    with torch.device("meta"):
        network = MosaicUNet(**weights.description.network)
    network.load_state_dict({k: torch.tensor(v) for k, v in weights.tensors.items()}, assign=True)
    network.eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    # torch already uses every core, and one pass at a time bounds the memory.
    turn = threading.Lock()

    def forward(features: Array) -> Array:
        batch = torch.from_numpy(features)[None]
        with turn, torch.inference_mode():
            output = network(batch.to(device, memory_format=torch.channels_last))
            return output[0].contiguous().cpu().numpy()  # type: ignore[no-any-return]

    return Runner(forward, network.stride, network.reach)

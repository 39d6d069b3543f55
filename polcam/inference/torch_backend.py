"""Networks run by torch, which serves CUDA and MPS. Importing this module imports torch."""

from __future__ import annotations

from collections.abc import Callable

import torch

from polcam.errors import PolcamError
from polcam.files.weights import Weights
from polcam.networks.catalogue import build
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


def in_low_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it: emulated, it is slower than float32."""
    if device.type == "cuda":
        has = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has = device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
    return torch.autocast(device.type, torch.bfloat16, enabled=has)


def make_forward(weights: Weights, device: torch.device) -> Callable[[Array], Array]:
    # On the meta device no random start is drawn, so the caller's generator is left alone.
    with torch.device("meta"):
        network = build(weights.description.method, weights.description.network)
    network.load_state_dict({k: torch.tensor(v) for k, v in weights.tensors.items()}, assign=True)
    network.eval().to(device)

    def forward(features: Array) -> Array:
        with torch.inference_mode():
            return network(torch.from_numpy(features)[None].to(device))[0].cpu().numpy()

    return forward

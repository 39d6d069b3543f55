"""A method's weights, checked at once and made into a network only when one is needed."""

from __future__ import annotations

import threading
from pathlib import Path

from polcam.errors import PolcamError
from polcam.files.weights import Weights, read_weights, shipped_weights
from polcam.inference.devices import CPUS, make_runner
from polcam.inference.tiling import Runner


def weights_for(method: str, encoding: int, path: Path) -> Weights:
    weights = read_weights(path)
    found = weights.description
    if found.method != method:
        remedy = f"Give weights for {method}"
        raise PolcamError(path, f"holds weights for {found.method}, not {method}", remedy)
    if found.encoding != encoding:
        cause = f"takes version {found.encoding} of the network's input, not {encoding}"
        raise PolcamError(path, cause, "Upgrade polcam")
    return weights


class Loaded:
    """It can be shared between threads."""

    def __init__(self, method: str, encoding: int, path: Path | None, device: str) -> None:
        path = Path(path or shipped_weights(method))
        self.weights, self._device = weights_for(method, encoding, path), device
        self.label = f"{path.name} sha256:{self.weights.sha256}"
        self._runner: Runner | None = None
        self._loading = threading.Lock()
        if self._device not in CPUS:
            self.runner()  # a missing device shows before any frame is read

    def runner(self) -> Runner:
        """Made on first use: a frame with nothing clipped never pays for it."""
        with self._loading:
            if self._runner is None:
                self._runner = make_runner(self.weights, self._device)
            return self._runner

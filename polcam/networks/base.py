"""What the trainer, the exporter and the runner need of a network."""

from __future__ import annotations

from torch import nn


class Network(nn.Module):
    """Maps (batch, channels, rows, columns) to the same, with no branch on its data."""

    stride: int  # rows and columns must be multiples of this
    reach: int  # an output depends on inputs up to this far away

    def tolerant(self) -> set[str]:
        """The names of the weights whose convolutions can run in 8 bits."""
        return set()

    def rate_shares(self) -> dict[str, float]:
        """The parameters that learn at only a share of the recipe's rate."""
        return {}


def narrowed(widths: tuple[int, ...], share: float) -> list[int]:
    return [max(round(width * share), 1) for width in widths]

"""A small network that demosaics and denoises together, on logarithms.

There colour and polarization are differences, which change little across an edge, and an error
beside a sun is a share of the shadow's light, not of the sun's.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise, product

import torch
from torch import Tensor, nn
from torch.nn import functional

from polcam.networks.base import Network
from polcam.networks.mosaic_unet import Residual
from polcam.sensor.layout import PERIOD, UNIT_COLOURS, sites

_SHARES = ((0.25, 0.25, 0.25, 0.25), (0.5, 0, -0.5, 0), (0, 0.5, 0, -0.5))  # of the four angles
_CONTRAST = 4.0  # lifts natural differences of a few percent towards the size of the activations


def _bilinear() -> Tensor:
    """The kernel from 16 planes to each photosite's level, S1/S0 and S2/S0 in each colour."""
    kernel = torch.zeros(3, 3, PERIOD, PERIOD, 16, 3, 3)
    places = PERIOD * torch.arange(-1, 2)
    for (unit, angle, where), part in product(sites(), range(3)):
        down, across = (
            (1 - (torch.arange(PERIOD)[:, None] - places - span.start).abs() / PERIOD).clamp(min=0)
            for span in where
        )
        share = _SHARES[part][angle] / UNIT_COLOURS.count(UNIT_COLOURS[unit])
        tents = down[:, None, :, None] * across[None, :, None, :]
        kernel[part, UNIT_COLOURS[unit], :, :, 4 * unit + angle] = share * tents
    return kernel.reshape(-1, 16, 3, 3)


class Demosaicker(Network):
    """Encoded planes, (batch, 19, rows, columns), to Stokes values over the encoding's floor.

    The output's 144 channels are Stokes component, colour, and row and column in the period.
    """

    def __init__(self, widths: Sequence[int], depths: Sequence[int]) -> None:
        super().__init__()
        levels = list(zip(widths, depths, strict=True))
        self.linear = nn.Parameter(_bilinear().flatten(1))
        self.stem = nn.Conv2d(16, widths[0], 3)
        self.conditions = nn.Conv2d(3, widths[0], 1, bias=False)
        self.encoders = nn.ModuleList(Residual(*level) for level in levels)
        self.downs = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairwise(widths))
        self.ups = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.decoders = nn.ModuleList(Residual(*level) for level in levels[:-1])
        self.head = nn.Conv2d(widths[0], len(self.linear), 1)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)
        self.stride = 2 ** (len(widths) - 1)
        self.reach = 1 + depths[-1] * self.stride
        self.reach += sum((2 * depth + 3) * 2**k for k, depth in enumerate(depths[:-1]))

    def tolerant(self) -> set[str]:
        """The encoders', which saves a quarter of the time for 0.04 dB. The decoder's cost 0.2."""
        return {name for name, w in self.encoders.named_parameters("encoders") if w.ndim == 4}

    def rate_shares(self) -> dict[str, float]:
        """These reach the output directly, where a full step would be larger than the error."""
        return {"linear": 0.04, "head.weight": 0.4, "head.bias": 0.03}

    def forward(self, features: Tensor) -> Tensor:
        logs = functional.pad(features[:, :16], (1, 1, 1, 1), "replicate")
        # With these sums, more light raises every level alike and changes nothing else.
        stem = _CONTRAST * (self.stem.weight - self.stem.weight.mean((1, 2, 3), keepdim=True))
        sums = (torch.arange(len(self.linear), device=logs.device) < len(self.linear) // 3)[:, None]
        linear = (
            self.linear + (sums.float() - self.linear.sum(1, keepdim=True)) / self.linear.shape[1]
        )
        with torch.autocast(logs.device.type, enabled=False):  # percents of large logarithms
            x = functional.conv2d(logs, stem, self.stem.bias)
            plain = functional.conv2d(logs, linear.reshape(-1, 16, 3, 3))
        conditions = self.conditions(features[:, 16:])
        x, skips = self.encoders[0](x.to(conditions.dtype) + conditions), []
        for level, down in enumerate(self.downs, 1):
            skips.append(x)
            x = self.encoders[level](down(x))
        for level in reversed(range(len(skips))):
            coarse = functional.interpolate(self.ups[level](x), scale_factor=2.0, mode="bilinear")
            x = self.decoders[level](coarse.to(x.dtype) + skips[level])
        assert self.head.bias is not None
        # The weights are scaled, not the output, which is large.
        change = functional.conv2d(x, self.head.weight / _CONTRAST, self.head.bias / _CONTRAST)
        logarithm, q, u = (plain + change).contiguous().chunk(3, 1)
        total = 2 * logarithm.clamp(max=40).exp()
        return torch.cat([total - 2, q * total, u * total], 1)

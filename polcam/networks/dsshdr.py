"""DSSHDR's masked autoencoder as published (Ting 2021, after Santos et al. 2020)."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from polcam.networks.base import Network, narrowed

_KERNELS = (7, 5, 5, 3, 3, 3, 3)
_WIDTHS = (64, 128, 256, 512, 512, 512, 512)


class MaskedConv(nn.Conv2d):
    """Convolves masked features, and passes on how much of each output rests on sound ones."""

    def masked(self, x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            sizes = self.weight.abs()
            shares = sizes / (sizes.sum((1, 2, 3), keepdim=True) + 1e-6)
            passed = functional.conv2d(mask, shares, None, self.stride, self.padding)
        return self(x * mask), passed


class Dsshdr(Network):
    """A standardised RGB image and its mask, (batch, 6, rows, columns), to ln(1 + light) in RGB."""

    stride = 2 ** len(_KERNELS)
    reach = sum((kernel // 2 + 2) * 2**k for k, kernel in enumerate(_KERNELS))

    def __init__(self, width: float) -> None:
        """`width` is a share of the published layers' widths."""
        super().__init__()
        widths = [3, *narrowed(_WIDTHS, width)]
        self.encoders = nn.ModuleList(
            MaskedConv(widths[k], widths[k + 1], kernel, 2, kernel // 2, bias=False)
            for k, kernel in enumerate(_KERNELS)
        )
        self.decoders = nn.ModuleList(
            MaskedConv(widths[k + 1] + widths[k], widths[k], 3, 1, 1, bias=k == 0)
            for k in reversed(range(len(_KERNELS)))
        )
        for weight in self.parameters():
            if weight.ndim == 4:
                nn.init.xavier_normal_(weight)

    def forward(self, features: Tensor) -> Tensor:
        x, mask = features[:, :3], features[:, 3:]
        skips = []
        for layer in self.encoders:
            skips.append(x)
            x, mask = layer.masked(x, mask)  # type: ignore[operator]
            x = functional.relu(x)
        for layer in self.decoders:
            skip = skips.pop().to(x.dtype)
            x, mask = (functional.interpolate(part, scale_factor=2.0) for part in (x, mask))
            if not skips:
                return layer(torch.cat([x * mask, skip], 1)).float()
            joined = torch.cat([x, skip], 1), torch.cat([mask, torch.ones_like(skip)], 1)
            x, mask = layer.masked(*joined)  # type: ignore[operator]
            x = functional.leaky_relu(x, 0.2)
        raise AssertionError

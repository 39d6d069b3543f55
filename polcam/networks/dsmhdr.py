"""DSMHDR (Ting 2021, after Endo et al. 2017): two networks that predict a bracket."""

from __future__ import annotations

from itertools import pairwise

import torch
from torch import Tensor, nn

from polcam.networks.base import Network, narrowed

_WIDTHS = (64, 128, 256, 512, 512, 512, 512, 512, 512)
_DOUBLING = 3  # decoder layers that double the exposures too, from one to eight
_RESIZING = range(2, 7)  # those that resize and convolve, as transposed ones leave a grid


def _decoder(index: int, before: int, after: int) -> nn.Sequential:
    kernel, stride = ((4, 4, 4), (2, 2, 2)) if index < _DOUBLING else ((3, 4, 4), (1, 2, 2))
    if index in _RESIZING:
        growth = tuple(float(step**2) for step in stride)
        layers = [nn.Upsample(scale_factor=growth), nn.Conv3d(before, after, kernel, stride, 1)]
    else:
        layers = [nn.ConvTranspose3d(before, after, kernel, stride, 1)]
    if index < len(_WIDTHS) - 1:
        layers += [nn.BatchNorm3d(after), nn.Dropout(0.5 * (index < _DOUBLING)), nn.ReLU()]
    return nn.Sequential(*layers)


class Exposures(nn.Module):
    """A picture, (batch, RGB, rows, columns), to eight more: (batch, RGB, 8, rows, columns)."""

    def __init__(self, width: float) -> None:
        super().__init__()
        widths = [3, *narrowed(_WIDTHS, width)]
        self.encoders = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(a, b, 4, 2, 1), *[nn.BatchNorm2d(b)] * (k > 0), nn.LeakyReLU(0.2)
            )
            for k, (a, b) in enumerate(pairwise(widths))
        )
        self.decoders = nn.ModuleList(
            _decoder(k, a * (2 if k else 1), b) for k, (a, b) in enumerate(pairwise(widths[::-1]))
        )
        for weight in self.parameters():
            if weight.ndim > 1:
                nn.init.normal_(weight, 0, 0.02)

    def forward(self, picture: Tensor) -> Tensor:
        x, skips = picture, []
        for layer in self.encoders:
            skips.append(x := layer(x))
        x = skips.pop()[:, :, None]
        for layer in self.decoders:
            x = layer(x)
            if skips:
                x = torch.cat([x, skips.pop()[:, :, None].expand(-1, -1, x.shape[2], -1, -1)], 1)
        return torch.sigmoid(x.float() + picture[:, :, None])


class Dsmhdr(Network):
    """A picture to (batch, RGB x 16, rows, columns): for each colour 8 darker, then 8 brighter."""

    stride = 2 ** len(_WIDTHS)
    reach = 0  # as published, it sees one tile of its stride at a time

    def __init__(self, width: float) -> None:
        """`width` is a share of the published layers' widths."""
        super().__init__()
        self.darker, self.brighter = Exposures(width), Exposures(width)

    def forward(self, picture: Tensor) -> Tensor:
        return torch.cat([self.darker(picture), self.brighter(picture)], 2).flatten(1, 2)

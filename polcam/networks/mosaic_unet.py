"""DSSHDR's masked autoencoder (Ting 2021, after Santos et al. 2020), moved onto the mosaic."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from polcam.networks.base import Network


class Residual(nn.Module):
    """One or two 3x3 convolutions beside an untouched path, which carries log ratios through."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv2d(width, width, 3, padding=1) for _ in range(depth)
        )

    def forward(self, x: Tensor) -> Tensor:
        change = x
        for convolution in self.convolutions:
            change = convolution(functional.silu(change))
        return x + change


class MosaicUNet(Network):
    """Encoded planes, (batch, 33, rows, columns), to a natural-log gain for each of the 16 planes.

    Each level has its width, and its depth in convolutions a block.
    """

    def __init__(self, widths: Sequence[int], depths: Sequence[int]) -> None:
        super().__init__()
        levels = list(zip(widths, depths, strict=True))
        self.stem = nn.Conv2d(32, widths[0], 3, padding=1)
        self.encoders = nn.ModuleList(Residual(*level) for level in levels)
        self.downs = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairwise(widths))
        self.ups = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.decoders = nn.ModuleList(Residual(*level) for level in levels[:-1])
        self.head = nn.Conv2d(widths[0], 16, 3, padding=1)
        # A zero head starts training from what physics gives.
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)
        self.stride = 2 ** (len(widths) - 1)
        self.reach = 2 + depths[-1] * self.stride
        self.reach += sum((2 * depth + 3) * 2**k for k, depth in enumerate(depths[:-1]))

    def tolerant(self) -> set[str]:
        """The weights of the convolutions that can run in 8 bits; they hold most of the work.

        The first and last carry polarization, a few percent between planes. Rounding in the coarse
        levels would show as blotches in a clipped sky.
        """
        blocks = (*self.downs[:1], *self.encoders[:3], *self.decoders[:3])
        chosen = {
            id(weight) for block in blocks for weight in block.parameters() if weight.ndim == 4
        }
        return {name for name, weight in self.named_parameters() if id(weight) in chosen}

    def forward(self, features: Tensor) -> Tensor:
        x = self.encoders[0](self.stem(features[:, :-1]))
        mask = functional.avg_pool2d(features[:, -1:].float(), 3, 1, 1, count_include_pad=False)
        skips = []
        for level, down in enumerate(self.downs, 1):
            skips.append(x)
            # The mask keeps features that rest on clipped photosites out of the wider context.
            x = self.encoders[level](down(x * mask.to(x.dtype)))
            mask = functional.avg_pool2d(mask, 3, 2, 1, count_include_pad=False)
        for level in reversed(range(len(skips))):
            coarse = functional.interpolate(self.ups[level](x), scale_factor=2.0, mode="bilinear")
            x = self.decoders[level](coarse.to(x.dtype) + skips[level])
        if not torch.onnx.is_in_onnx_export():
            return _scaled(self.head(x).float(), 1)
        # The same, on the weights: cheaper, but too coarse in training's bfloat16.
        assert self.head.bias is not None
        weight, bias = _scaled(self.head.weight, 0), _scaled(self.head.bias, 0)
        return functional.conv2d(x, weight, bias, padding=1)


def _scaled(planes: Tensor, axis: int) -> Tensor:
    """Planes differ by a few percent but rise together by stops: each gets its own scale."""
    return 0.25 * planes + 2 * torch.mean(planes, axis, keepdim=True)

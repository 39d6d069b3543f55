"""HDRCNN (Eilertsen et al. 2017): a VGG16 encoder, and a decoder in the log domain."""

from __future__ import annotations

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from polcam.networks.base import Network, narrowed

EPSILON = 1 / 255
_WIDTHS, _DEPTHS = (64, 128, 256, 512, 512), (2, 2, 3, 3, 3)
_MEAN = (123.68, 116.779, 103.939)  # of VGG's input, in RGB


class LogSkip(nn.Conv2d):
    """Joins display-valued features to log-domain ones, starting as their plain sum."""

    def __init__(self, width: int) -> None:
        super().__init__(2 * width, width, 1)
        with torch.no_grad():
            self.weight.copy_(torch.eye(width).repeat(1, 2)[..., None, None])
            nn.init.zeros_(self.bias)  # type: ignore[arg-type]

    def join(self, x: Tensor, skip: Tensor) -> Tensor:
        return self(torch.cat([x, ((skip / 255).square() + EPSILON).log().to(x.dtype)], 1))


def _convolution(before: int, after: int) -> nn.Conv2d:
    layer = nn.Conv2d(before, after, 3, padding=1)
    nn.init.kaiming_normal_(layer.weight)
    return layer


def _upsampling(before: int, after: int) -> nn.Sequential:
    layer = nn.ConvTranspose2d(before, after, 4, 2, 1)
    line = torch.tensor([1.0, 3, 3, 1]) / 4
    with torch.no_grad():
        layer.weight.copy_(torch.eye(before, after)[..., None, None] * torch.outer(line, line))
    return nn.Sequential(layer, nn.BatchNorm2d(after), nn.ReLU())


class Hdrcnn(Network):
    """A picture in [0, 1], (batch, RGB, rows, columns), to ln(light + 1/255)."""

    stride = 2 ** len(_WIDTHS)
    reach = stride + sum((depth + 5) * 2**k for k, depth in enumerate(_DEPTHS))

    def __init__(self, width: float) -> None:
        """`width` is a share of the published layers' widths."""
        super().__init__()
        widths = narrowed(_WIDTHS, width)
        self.blocks = nn.ModuleList()
        for (before, after), depth in zip(pairwise([3, *widths]), _DEPTHS, strict=True):
            layers = (_convolution(after if k else before, after) for k in range(depth))
            self.blocks.append(nn.Sequential(*(m for layer in layers for m in (layer, nn.ReLU()))))
        last = widths[-1]
        self.middle = nn.Sequential(_convolution(last, last), nn.BatchNorm2d(last), nn.ReLU())
        self.ups = nn.ModuleList(_upsampling(*pair) for pair in pairwise([last, *widths[::-1]]))
        self.skips = nn.ModuleList(LogSkip(each) for each in widths[::-1])
        self.head = nn.Sequential(nn.Conv2d(widths[0], 3, 1), nn.BatchNorm2d(3), nn.ReLU())
        self.last_skip = LogSkip(3)

    def forward(self, picture: Tensor) -> Tensor:
        x, kept = 255 * picture - picture.new_tensor(_MEAN)[:, None, None], []
        for block in self.blocks:
            kept.append(block(x))
            x = functional.max_pool2d(kept[-1], 2)
        x = self.middle(x)
        for up, skip in zip(self.ups, self.skips, strict=True):
            x = skip.join(up(x), kept.pop())  # type: ignore[operator]
        x = self.head(x).float()
        with torch.autocast(x.device.type, enabled=False):
            return self.last_skip.join(x, 255 * picture)

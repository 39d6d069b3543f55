"""VGG16's first features, for DSSHDR's perceptual and style terms.

The thesis names VGG-19; the loss that it builds on, Santos et al.'s, is released with VGG16.
"""

from __future__ import annotations

from itertools import pairwise

import safetensors
import torch
from torch import Tensor, nn

from polcam.errors import PolcamError
from polcam.inference.torch_backend import in_low_precision
from polcam.snapshot.dsshdr import DEVIATION, MEAN

HUB_MODEL = "timm/vgg16.tv_in1k"
_BLOCKS = ((3, 64, 64), (64, 128, 128), (128, 256, 256, 256))


class Features(nn.Module):
    """Pictures in [0, 1], (batch, RGB, rows, columns), to the first three poolings' outputs."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential()
        for widths in _BLOCKS:
            for before, after in pairwise(widths):
                self.features.extend([nn.Conv2d(before, after, 3, padding=1), nn.ReLU()])
            self.features.append(nn.MaxPool2d(2))
        self.requires_grad_(False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        x = (pictures - pictures.new_tensor(MEAN)) / pictures.new_tensor(DEVIATION)
        x, pooled = x.contiguous(memory_format=torch.channels_last), []
        with in_low_precision(x.device):
            for layer in self.features:
                x = layer(x)
                if isinstance(layer, nn.MaxPool2d):
                    pooled.append(x.float())
        return pooled


def pretrained() -> Features:
    from huggingface_hub import hf_hub_download

    try:
        path = hf_hub_download(HUB_MODEL, "model.safetensors")
    except Exception as error:  # the hub's client passes on whatever its HTTP library raises
        cause = f"cannot be had from the Hugging Face hub ({type(error).__name__})"
        remedy = "Go online once (553 MB), or put `perceptual: false` in the recipe"
        raise PolcamError(HUB_MODEL, cause, remedy) from error
    features = Features()
    with safetensors.safe_open(path, "pt") as file:
        features.load_state_dict({name: file.get_tensor(name) for name in features.state_dict()})
    return features


def gram(features: Tensor) -> Tensor:
    flat = features.flatten(2)
    return flat @ flat.mT / features[0].numel()

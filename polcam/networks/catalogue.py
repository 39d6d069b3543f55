"""Each method's network."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from polcam.networks.base import Network
from polcam.networks.demosaicker import Demosaicker
from polcam.networks.dsmhdr import Dsmhdr
from polcam.networks.dsshdr import Dsshdr
from polcam.networks.hdrcnn import Hdrcnn
from polcam.networks.mosaic_unet import MosaicUNet


def build(method: str, settings: Mapping[str, Any]) -> Network:
    """From the `network` of a recipe, or of a weights file."""
    if method in ("dsshdr-mosaic", "demosaic"):
        kind = Demosaicker if method == "demosaic" else MosaicUNet
        return kind(settings["widths"], settings["depths"])
    return {"dsshdr": Dsshdr, "dsmhdr": Dsmhdr, "hdrcnn": Hdrcnn}[method](settings["width"])

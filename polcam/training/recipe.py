"""A training run, as its YAML recipe states it."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import asdict

from polcam.options import Trainable

Count = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0, le=1e6)]
Share = Annotated[float, Meta(ge=0, le=1)]
Side = Annotated[int, Meta(ge=64, le=4096)]
SceneKind = Literal["panorama", "matt", "print", "still_life", "landscape"]

_NETWORKS: dict[str, dict[str, Any]] = {
    "dsshdr-mosaic": {"widths": (32, 48, 64, 96, 128), "depths": (1, 1, 2, 2, 2)},
    "dsshdr": {"width": 1.0, "mask": "hard", "blend": True, "polarization": True},
    "demosaic": {"widths": (56, 64), "depths": (2, 2)},
    "dsmhdr": {"width": 1.0},
    "hdrcnn": {"width": 1.0},
}


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A misspelt key is refused rather than ignored."""


class Network(Section, frozen=True):
    """Each method takes some of these keys, and has defaults for them."""

    widths: tuple[Annotated[int, Meta(ge=1, le=1024)], ...] | None = None
    depths: tuple[Annotated[int, Meta(ge=1, le=8)], ...] | None = None
    width: Annotated[float, Meta(gt=0, le=2)] | None = None  # a share of the published widths
    mask: Literal["hard", "gaussian"] | None = None
    blend: bool | None = None  # with PHDR
    polarization: bool | None = None  # in the mask and the blend

    def given(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}


class Crops(Section, frozen=True):
    """One shape of batch, and the share of steps that use it."""

    size: Side  # photosites
    count: Annotated[int, Meta(ge=1, le=1024)]
    share: Positive = 1.0


class Validation(Section, frozen=True):
    every: Count = 2000  # steps; a checkpoint is written as often
    held_out: Share = 0.08  # of the images, and of the captured scenes
    count: Annotated[int, Meta(ge=1, le=1000)] = 24  # examples of each kind of scene
    size: Side = 512  # photosites


class Recipe(Section, frozen=True):
    version: Literal[1] = 1
    method: Trainable = "dsshdr-mosaic"
    seed: Annotated[int, Meta(ge=0)] = 0
    network: Network = field(default_factory=Network)
    scenes: Annotated[dict[SceneKind, Positive], Meta(min_length=1)] = field(
        default_factory=lambda: {
            "panorama": 4,
            "matt": 2,
            "print": 1,
            "still_life": 2,
            "landscape": 1,
        }
    )
    captured: Share = 0.75  # of the examples, when there are captures to learn from
    crops: Annotated[tuple[Crops, ...], Meta(min_length=1)] = (Crops(size=256, count=8),)
    reuse: Annotated[float, Meta(ge=1)] = 4.0  # photographs taken of each scene, on average
    # The loss's costly terms, VGG's and SSIM, see one window of this side a batch; all if None.
    costly_window: Annotated[int, Meta(ge=16)] | None = None
    perceptual: bool = True  # dsshdr's two VGG terms
    steps: Count = 10_000
    optimizer: Literal["muon", "soap"] = "muon"
    learning_rate: Positive = 1.5e-3
    weight_decay: Share = 0.05
    warmup_steps: Count = 100
    cooldown: Share = 0.6  # of the steps, over which the rate falls to zero
    workers: Annotated[int, Meta(ge=0, le=64)] = 1  # processes that make batches
    validation: Validation = field(default_factory=Validation)

    def __post_init__(self) -> None:
        known = _NETWORKS[self.method]
        if foreign := self.network.given().keys() - known.keys():
            raise ValueError(
                f"the network of {self.method} takes {', '.join(known)}, not {min(foreign)}"
            )
        settings = self.settings()
        if (
            "widths" in settings
            and not 1 <= len(settings["widths"]) == len(settings["depths"]) <= 7
        ):
            raise ValueError("widths and depths need one entry for each of 1 to 7 levels")

    def settings(self) -> dict[str, Any]:
        """The network's, with the method's defaults filled in."""
        return _NETWORKS[self.method] | self.network.given()

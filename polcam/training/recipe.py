"""A training run, as its YAML recipe states it."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Count = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
Side = Annotated[int, Meta(ge=64, le=4096)]
SceneKind = Literal["panorama", "matt", "print", "still_life", "landscape"]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A misspelt key is refused rather than ignored."""


class Network(Section, frozen=True):
    widths: tuple[Annotated[int, Meta(ge=1, le=1024)], ...] = (32, 48, 64, 96, 128)
    depths: tuple[Annotated[int, Meta(ge=1, le=8)], ...] = (1, 1, 2, 2, 2)

    def __post_init__(self) -> None:
        if not 1 <= len(self.widths) == len(self.depths) <= 7:
            raise ValueError("widths and depths need one entry for each of 1 to 7 levels")


class Crops(Section, frozen=True):
    """One shape of batch, and the share of steps that use it."""

    size: Side  # photosites
    count: Count
    share: Positive = 1.0


class Validation(Section, frozen=True):
    every: Count = 2000  # steps; a checkpoint is written as often
    held_out: Share = 0.08  # of the images
    count: Count = 24  # examples of each kind of scene
    size: Side = 512  # photosites


class Recipe(Section, frozen=True):
    version: Literal[1] = 1
    method: Literal["dsshdr-mosaic"] = "dsshdr-mosaic"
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
    crops: Annotated[tuple[Crops, ...], Meta(min_length=1)] = (Crops(size=256, count=8),)
    reuse: Annotated[float, Meta(ge=1)] = 4.0  # photographs taken of each scene, on average
    steps: Count = 10_000
    learning_rate: Positive = 1.5e-3
    weight_decay: Share = 0.05
    warmup_steps: Count = 100
    cooldown: Share = 0.6  # of the steps, over which the rate falls to zero
    workers: Annotated[int, Meta(ge=0, le=64)] = 1  # processes that make batches
    validation: Validation = field(default_factory=Validation)

    def __post_init__(self) -> None:
        multiple = max(16, 2 ** (len(self.network.widths) + 1))
        sizes = [self.validation.size, *(crops.size for crops in self.crops)]
        if any(size % multiple for size in sizes):
            raise ValueError(f"each size must be a multiple of {multiple} for this network")

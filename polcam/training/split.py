"""Data that is learnt from, and data that is set aside for validation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Split(Generic[Item]):
    training: list[Item] = field(default_factory=list)
    validation: list[Item] = field(default_factory=list)
    training_names: tuple[str, ...] = ()
    validation_names: tuple[str, ...] = ()


def set_aside(named: Mapping[str, Item], share: float) -> Split[Item]:
    """This share from the front, with at least one on each side."""
    names, items = tuple(named), list(named.values())
    aside = min(max(round(share * len(names)), 1), len(names) - 1)
    return Split(items[aside:], items[:aside], names[aside:], names[:aside])

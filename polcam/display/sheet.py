"""Several pictures on one sheet."""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np

from polcam.sensor.layout import Array

_CAPTION = 30  # pixels high
_GAP = 3


def sheet(pictures: Mapping[str, Array], columns: int, width: int) -> Array:
    """RGB uint8 pictures of one shape in full rows, each `width` wide and under its caption."""
    cells = []
    for caption, picture in pictures.items():
        height = round(width * picture.shape[0] / picture.shape[1])
        cell = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
        cell = np.pad(cell, [(_CAPTION, _GAP), (_GAP, _GAP), (0, 0)], constant_values=24)
        cv2.putText(
            cell, caption, (8, 21), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (235,) * 3, 1, cv2.LINE_AA
        )
        cells.append(cell)
    return np.vstack([np.hstack(cells[k : k + columns]) for k in range(0, len(cells), columns)])

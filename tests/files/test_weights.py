from typing import get_args

import msgspec
import numpy as np
import pytest
import safetensors.numpy

import polcam
from polcam.files.documents import read_document
from polcam.files.weights import read_weights, shipped_weights
from polcam.options import Trainable
from polcam.training.recipe import Recipe

SHIPPED = shipped_weights("dsshdr-mosaic")
DAMAGE = {
    "cannot be read": None,
    "damaged or is not": lambda data: data[:-1000],
    "checksum": lambda data: data[:-1] + bytes([data[-1] ^ 1]),
    "does not hold polcam": lambda data: safetensors.numpy.save({"w": np.zeros(1)}),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_bad_weights_are_never_run(tmp_path, cause):
    path = tmp_path / "w.safetensors"
    if DAMAGE[cause]:
        path.write_bytes(DAMAGE[cause](SHIPPED.read_bytes()))
    with pytest.raises(polcam.PolcamError, match=f"w.safetensors: .*{cause}"):
        polcam.reconstruct(np.ones((8, 8)), None, polcam.Options(weights=path))


@pytest.mark.parametrize("method", get_args(Trainable))
def test_shipped_weights_come_from_the_shipped_recipe(method):
    path = shipped_weights(method)
    weights = read_weights(path)
    recipe = read_document(path.with_suffix(".yaml"), Recipe, "recipe")
    assert msgspec.convert(weights.description.recipe, Recipe) == recipe
    assert not set(weights.description.trained_on) & set(weights.description.held_out)
    assert weights.sha256 in path.with_suffix(".md").read_text(encoding="utf-8")
    assert path.stat().st_size <= {"dsshdr-mosaic": 16e6, "demosaic": 4e6}.get(method, 8e6)

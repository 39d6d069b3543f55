import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from polcam.radiometry.patches import Patches
from polcam.sensor.layout import split


@given(st.integers(1, 150), st.integers(1, 150), st.sampled_from(["u1", "u2", "f4"]))
def test_patches_are_plain_reductions_of_each_plane(rows, columns, kind):
    mosaic = np.random.default_rng(rows).integers(0, 256, (4 * rows, 4 * columns)).astype(kind)
    patches = Patches.of(mosaic)
    width, (down, across) = round(patches.sites**0.5), patches.mean.shape[2:]
    blocks = split(mosaic)[..., : down * width, : across * width]
    blocks = blocks.reshape(4, 4, down, width, across, width)
    assert np.allclose(patches.mean, blocks.mean((3, 5)), rtol=1e-5)
    assert np.array_equal(patches.low, blocks.min((3, 5)))
    assert np.array_equal(patches.high, blocks.max((3, 5)))

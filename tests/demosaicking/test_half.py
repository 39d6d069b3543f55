import numpy as np
import pytest
from helpers import CELL_A, centre, flat, measured
from hypothesis import given
from hypothesis import strategies as st

from polcam import Flag, aolp, dolp


def test_cell_a_as_the_sensor_lays_it_out():
    image = measured(np.tile(np.uint16([[200, 900], [100, 800]]), (8, 8)), white=1000)
    assert centre(image)[:, 0] == pytest.approx([1, 0.6, 0.8])
    assert not (image.flags & Flag.DOLP_HELD).any()


def test_red_sites_come_out_red():
    image = measured(flat([0.5] * 4, (1, 0, 0)))
    assert (image.stokes[0] == [1, 0, 0]).all()


def test_floats_keep_their_range():
    mosaic = np.full((64, 64), 0.01, np.float32)
    mosaic[8, 8] = 10_000
    assert measured(mosaic, white=20_000).stokes[0, 20:] * 10_000 == pytest.approx(0.01)


@pytest.mark.parametrize("direction", [(0, 1), (1, 0), (1, 1)])
def test_a_gradient_is_not_polarization(direction):
    ramp = 100 + 100 * np.tensordot(direction, np.indices((32, 32)), 1)
    assert dolp(measured(ramp, white=10_000).stokes)[4:-4, 4:-4].max() < 1e-4


def test_angles_either_side_of_zero_average_to_zero():
    def light(degrees):
        return flat(0.25 + 0.2 * np.cos(2 * np.radians(degrees - np.array([0, 45, 90, 135]))))

    angle = np.degrees(aolp(measured(np.vstack([light(1), light(179)])).stokes))
    assert np.minimum(angle, 180 - angle).max() < 1.01


def test_dolp_over_one_is_held_and_flagged():
    image = measured(flat((0.5, 0.5, 0, 0)))
    s0, s1, s2 = centre(image)
    assert np.hypot(s1, s2) / s0 == pytest.approx(1)
    assert (image.flags & Flag.DOLP_HELD).all()


def test_no_light_is_flagged():
    image = measured(np.zeros((8, 8), np.uint8))
    assert not image.stokes.any()
    assert (image.flags == Flag.TOO_DARK).all()


def test_all_angles_clipped_is_unknown_polarization():
    image = measured(np.full((8, 8), 4095, np.uint16))
    assert (image.clipped == 4).all()
    assert (image.flags == Flag.POLARIZATION_UNKNOWN).all()


def test_black_level_is_removed_before_polarimetry():
    image = measured(flat(CELL_A).astype(np.uint16) + 200, black=200)
    assert dolp(image.stokes) == pytest.approx(1)


def test_clipped_marks_every_pixel_that_a_clipped_photosite_reaches():
    rng = np.random.default_rng(0)
    for row, column in np.ndindex(4, 4):
        codes = rng.integers(50, 200, (40, 40), np.uint8)
        before = measured(codes)
        codes[20 + row, 20 + column] = 255
        after = measured(codes)
        assert (after.clipped[(after.stokes != before.stokes).any((0, 3))] == 1).all()


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99), st.integers(0, 100))
def test_any_even_frame_gives_a_physical_image(rows, columns, seed, black):
    codes = np.random.default_rng(seed).integers(0, 256, (2 * rows, 2 * columns), np.uint8)
    s0, s1, s2 = measured(codes, black=black).stokes
    assert s0.shape == (rows, columns, 3)
    assert (np.hypot(s1, s2) <= s0 * 1.0001 + 1e-7).all()
    assert s0[0, 0, 0] == pytest.approx(
        max(codes[:2, :2].sum() / 2 - 2 * black, 0) / (255 - black), abs=1e-6
    )

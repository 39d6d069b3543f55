import numpy as np
import pytest

from polcam.sensor.packing import is_left_aligned, unpack


@pytest.mark.parametrize(("name", "pixels"), [("12p", [2748, 291]), ("12Packed", [3018, 291])])
def test_the_two_packings_differ_in_even_pixels(name, pixels):
    assert unpack(bytes.fromhex("BC3A12"), name, (1, 2)).tolist() == [pixels]


def test_sixteen_bits_are_little_endian():
    assert unpack(bytes.fromhex("BC0A"), "16", (1, 1)).item() == 2748


def test_a_dark_frame_is_left_aligned_despite_corrected_defects():
    codes = np.random.default_rng(0).integers(1, 200, 10_000).astype(np.uint16)
    assert not is_left_aligned(codes)
    codes <<= 4
    codes[:50] += 7
    assert is_left_aligned(codes)

import numpy as np
import pytest
from helpers import eight_bit, lamp, measured

import polcam


def noisy(light, top, seed=0):
    codes = light * 4095 + np.random.default_rng(seed).normal(0, 8, light.shape)
    return np.rint(codes.clip(0, top)).astype(np.uint16)


def test_a_pile_up_near_white_is_clipping_even_beside_a_hot_photosite():
    codes = noisy(lamp(), 4000)
    codes[0, 0] = 4095
    image = measured(codes)
    assert image.clipped[48, 64] == 4
    assert image.stokes[0, 48, 64] == pytest.approx(2 * 4000 / 4095)
    assert "G clips at 4000, where its codes pile up" in image.provenance.assumptions


def test_a_ten_bit_converter_clips_at_its_own_top_code():
    assert measured((noisy(lamp(), 4095) >> 2) << 6).clipped.max() == 4


def test_a_lower_pile_up_names_the_option():
    codes = noisy(lamp(), 3000)
    image = measured(codes)
    assert not image.clipped.any()
    assert any("--white 3000" in warning for warning in image.provenance.warnings)
    assert measured(codes, white=3000).stokes[0].max() == pytest.approx(2)


def test_a_bright_frame_with_no_pile_up_is_not_clipped():
    light = lamp(angles=[1] * 4)
    image = measured(noisy(light / light.max() * 0.98, 4095))
    assert not image.clipped.any()
    assert not any("--white" in warning for warning in image.provenance.warnings)


def test_a_pedestal_names_the_option():
    light = lamp()
    light[:40] = 0
    assert not measured(eight_bit(light)).provenance.warnings
    codes = eight_bit(light + 6 / 255)
    assert "code 6" in measured(codes).provenance.warnings[0]
    assert "--black" in measured(codes).provenance.warnings[0]
    assert not measured(codes, black=6).provenance.warnings


def test_white_balance_leaves_a_burnt_out_lamp_neutral():
    codes = np.full((256, 256), 1000, np.uint16)
    codes[64:192, 64:192] = 4095
    image = polcam.reconstruct(codes, None, polcam.Options(white_balance=(2, 1, 1.5)))
    red, green, blue = image.stokes[0, 64, 64]
    assert (red, blue) == pytest.approx((green, green), rel=0.01)
    assert green >= 4
    assert image.stokes[0, 4, 4] == pytest.approx(np.array([2, 1, 1.5]) * 2000 / 4095)

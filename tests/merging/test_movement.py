import cv2
import numpy as np
import pytest
from planted import SHAPE, behind_polarizers, bracket, field, own_colour, remarks, true_s0

import polcam
from polcam import Flag

RNG = np.random.default_rng(0)
GROUND = 2 ** (-9 * field(RNG)) / 100


def reference_of(image):
    return int(image.provenance.facts["reference"].split("_")[0][1:])


def dolp_of(image):
    return polcam.dolp(np.array([cv2.blur(plane, (4, 4)) for plane in own_colour(image)]))


@pytest.mark.parametrize("level", [1 / 2000, 1 / 80_000, 1 / 70])
def test_a_passer_by_appears_once_and_unpolarized(tmp_path, level):
    def light(k):
        s0 = GROUND.copy()
        s0[80:176, 16 * k : 16 * k + 48] = level
        return behind_polarizers(s0, 0, 0)

    image = polcam.merge(bracket(tmp_path / "b", light))
    truth = true_s0(light(reference_of(image)))
    found, truth = (cv2.blur(each, (4, 4)) for each in (own_colour(image)[0], truth))
    # What the reference cannot see under its own noise may come from a later frame.
    floor = 8 / 10_500 / (image.exposure_s * 1e6)
    assert (np.abs(found - truth) > 0.08 * truth + floor).mean() < 0.002
    assert (image.flags[44:84, 8:-8] & Flag.MOVEMENT > 0).mean() > 0.9
    assert not (image.flags[:30] & Flag.MOVEMENT).any()
    assert "of the picture moved" in remarks(image)[0]
    assert len(remarks(image)) == 1


def test_rippling_water_keeps_its_polarization(tmp_path):
    """A plain merge would take the dim angle from later frames than the bright one."""

    def light(k):
        ripples = 2 ** (1.5 * field(np.random.default_rng(k), cells=(6, 7)) - 0.75)
        ripples[: SHAPE[0] // 2] = 1
        return behind_polarizers(GROUND**0.3 / 100 * ripples, 0.7, 0)

    image = polcam.merge(bracket(tmp_path / "b", light))
    assert np.abs(dolp_of(image) - 0.7)[4:-4, 4:-4].mean() < 0.005
    assert "camera moved" not in " ".join(remarks(image))


def test_a_sun_beside_moving_leaves_is_still_measured(tmp_path):
    def light(k):
        s0 = GROUND / 30
        s0[96:112, 96:112] = 1.5 / 30
        s0[96:112, 112:120] *= 1 + 99 * (k % 2)
        return behind_polarizers(s0, 0, 0)

    image = polcam.merge(bracket(tmp_path / "b", light))
    assert own_colour(image)[0, 48:56, 48:56] == pytest.approx(1.5 / 30, rel=0.03)
    assert not image.clipped.any()


@pytest.mark.parametrize(("shift", "turn_deg", "first"), [((9.3, -5.5), 0, 12), ((2, 3), 0.6, 2)])
def test_a_bumped_tripod_is_aligned_and_reported(tmp_path, shift, turn_deg, first):
    textured = GROUND * 2 ** (3 * field(np.random.default_rng(1), cells=(16, 20)) - 3)
    matrix = cv2.getRotationMatrix2D((160, 128), turn_deg, 1)
    matrix[:, 2] += shift
    bumped = cv2.warpAffine(textured, matrix, SHAPE[::-1], borderMode=cv2.BORDER_REFLECT)

    def light(k):
        return behind_polarizers(bumped if k >= first else textured, 0.3, 20)

    image = polcam.merge(bracket(tmp_path / "b", light))
    assert "The camera moved" in remarks(image)[0]
    distance = float(remarks(image)[0].split("up to ")[1].split()[0])
    assert distance == pytest.approx(np.hypot(*shift) + 3.3 * turn_deg, abs=0.6)
    inner = np.s_[8:-8, 8:-8]
    ratio = (own_colour(image)[0] / true_s0(light(reference_of(image))))[inner]
    assert np.abs(ratio - 1).mean() < 0.015
    assert (image.flags[inner] & Flag.MOVEMENT > 0).mean() < 0.1
    assert np.abs(dolp_of(image) - 0.3)[inner].mean() < 0.01

from dataclasses import replace

import numpy as np
import pytest
from helpers import flat

from polcam.files.frames import frame_of
from polcam.options import DEFAULTS
from polcam.pipeline import Pipeline
from polcam.sensor.layout import join
from polcam.sensor.profile import NO_PROFILE
from polcam.simulation.camera import VirtualCamera
from polcam.simulation.landscape import landscape
from polcam.snapshot.steadying import Steadier

PIPELINE, RNG = Pipeline(DEFAULTS), np.random.default_rng(0)


def recovered(codes, exposure_s=None):
    mosaic = PIPELINE.recovered(frame_of(codes, DEFAULTS), NO_PROFILE)
    return replace(mosaic, exposure_s=exposure_s)


def lamp_at(column, peak=8.0, shape=(256, 320)):
    rows, columns = np.indices(shape)
    glow = peak * np.exp(-((rows - 128) ** 2 + (columns - column) ** 2) / (2 * 18**2))
    return flat([1] * 4, (0.8, 1, 0.7), shape) * (0.1 + 0.03 * np.sin(rows / 7) + glow)


def test_a_pan_flickers_half_as_much_and_is_no_further_from_the_truth():
    scene, camera = landscape(np.random.default_rng(102), (400, 480)), VirtualCamera()
    scene *= 2 / np.percentile(scene[0], 85)
    steadier, errors, lost = Steadier(), [], True
    for shift in range(0, 70, 5):
        seen = scene[:, :384, shift : shift + 384]
        alone = recovered(camera.shoot(seen, RNG) << 4)
        steadied, truth = steadier(alone), join(camera.sample(seen))
        assert np.array_equal(steadied.values[~alone.clipped], alone.values[~alone.clipped])
        stops = np.log2([(join(m.values) + 0.01) / (truth + 0.01) for m in (alone, steadied)])
        errors.append(stops[:, :, 68 - shift : 380 - shift])
        lost &= join(alone.clipped)[:, 68 - shift : 380 - shift]
    # Whole periods, so that every colour counts alike wherever the mosaic fell.
    errors = np.reshape(errors, (-1, 2, 96, 4, 78, 4)).mean((3, 5))[3:]
    errors = errors[:, :, lost.reshape(96, 4, 78, 4).any((1, 3))]
    flicker, error = (np.abs(e).mean((0, 2)) for e in (np.diff(errors, axis=0), errors))
    assert flicker[1] < 0.5 * flicker[0]
    assert error[1] < 1.1 * error[0]


@pytest.mark.parametrize("speed", [3, 11, 40])
def test_a_moving_lamp_leaves_no_trail(speed):
    steadier, columns, totals = Steadier(), np.arange(320), []
    for place in range(60, 60 + 6 * speed, speed):
        alone = recovered(lamp_at(place).clip(0, 1))
        excess = [(join(m.values) - 1).clip(0).sum(0) for m in (alone, steadier(alone))]
        totals.append(excess[0].sum())
    centres = [np.average(columns, weights=light) for light in excess]
    assert centres[1] == pytest.approx(centres[0], abs=2)  # photosites, so one pixel
    assert excess[1].sum() == pytest.approx(np.mean(totals), rel=0.1)


def test_a_lamp_that_brightens_is_followed_at_once():
    steadier = Steadier()
    for peak in (3, 3, 3, 30):
        alone = recovered(lamp_at(160, peak).clip(0, 1))
        steadied = steadier(alone)
    assert steadied.values.sum() == pytest.approx(alone.values.sum(), rel=0.25)


def test_a_change_of_exposure_is_not_smoothed_away():
    steadier, sums = Steadier(), []
    for seconds in (1, 1, 2):
        mosaic = steadier(recovered((lamp_at(160) * seconds).clip(0, 1), seconds))
        sums.append(mosaic.values.sum() / seconds)
    assert sums[2] == pytest.approx(sums[0], rel=0.1)

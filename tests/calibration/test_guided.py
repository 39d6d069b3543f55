import numpy as np
import pytest
from planted import behind_polarizers, codes_of, per_site

import polcam
from polcam import CalibrationOptions, Flag, Options, PolcamError
from polcam.calibration import chart
from polcam.simulation.stage import PATCHES

REGION = (0, 1792, 512, 256)


def test_the_guided_plan_yields_a_profile_that_removes_the_mocks_flaws(tmp_path, cli):
    region = ",".join(map(str, REGION))
    ran = cli(
        "capture",
        tmp_path / "g",
        "--guided",
        "--camera",
        "mock",
        "--mock-flawed",
        "--region",
        region,
    )
    assert (ran.status, ran.err.count("degrees."), "REJECTED" in ran.out) == (0, 6, False)
    assert cli("calibrate", tmp_path / "g", "-o", tmp_path / "p.yaml").status == 0
    assert 5 < len(polcam.read_profile(tmp_path / "p.yaml").defects) < 30
    (scene,) = polcam.capture(
        tmp_path / "s", polcam.Plan(region=REGION), polcam.Mock(flawed=True, seed=0)
    )

    def misses(image):
        found = [image.stokes[:, 72:120, 64 * k + 8 : 64 * k + 56].mean((1, 2)) for k in range(4)]
        levels = [stokes[0, 1] / s0 for stokes, (s0, _, _) in zip(found, PATCHES, strict=True)]
        dolps = [np.abs(polcam.dolp(s) - p[1]).max() for s, p in zip(found, PATCHES, strict=True)]
        turns = [
            np.abs(np.degrees(polcam.aolp(s)) - p[2]).max()
            for s, p in zip(found, PATCHES, strict=True)
        ]
        return np.array([np.ptp(levels) / np.mean(levels), max(dolps), max(turns[1:])])

    corrected = polcam.merge(scene, None, Options(calib=tmp_path / "p.yaml"))
    assert (misses(corrected) < (0.005, 0.005, 0.2)).all()
    assert (misses(polcam.merge(scene)) > (0.05, 0.015, 0.5)).all()
    assert (corrected.flags & Flag.DEFECT_REPAIRED).any()
    assert cli("reconstruct", tmp_path / "g", "-o", tmp_path / "out").err.count("it is a flat") == 7


def test_a_bad_step_is_rejected_on_the_spot_and_asked_for_again(tmp_path):
    mock, scenes = polcam.Mock(seed=0), []
    # What goes wrong at each call: no cap, a scene, too bright, no polarizer, a wrong angle.
    slips = {0: (1, 0, 0), 2: None, 3: (1000, 0, 0), 5: (1, 0, 0), 6: (1, 0, 1)}

    def ready(step):
        mock.bench.even = slips.get(len(scenes), mock.bench.even)
        return len(scenes) < 8

    kept = polcam.capture_guided(
        tmp_path, polcam.Plan(region=REGION), mock, None, scenes.append, ready
    )
    reasons = [taken.scene.reason for taken in scenes if taken.scene.rejected]
    for reason, cause in zip(
        reasons, ("shows light", "uneven", "clipped", "hardly", "45 degrees"), strict=True
    ):
        assert cause in reason
    assert [folder.name[-1] for folder in kept] == ["2", "5", "8"]


def test_the_charts_reference_has_the_makers_values():
    """X-Rite gives L*a*b* under D50: white 95.19, -1.03, 2.93; dark skin 37.54, 14.37, 14.92."""
    luminance = chart.reference() @ [0.2126, 0.7152, 0.0722]
    assert 116 * np.cbrt(luminance[[18, 0]]) - 16 == pytest.approx([95.19, 37.54], abs=0.4)


def test_a_colorchecker_gives_srgb_and_keeps_polarization(tmp_path, cli):
    mixing = np.array([[0.42, 0.16, 0.02], [0.14, 0.72, 0.16], [0.02, 0.2, 0.5]])
    rows, columns = np.indices((256, 320))
    # Upside down, with 48 photosites to a patch.
    number = (3 - (rows - 32) // 48).clip(0, 3) * 6 + (5 - (columns - 16) // 48).clip(0, 5)
    seen = (chart.reference() @ mixing.T)[number, per_site(np.arange(3)[:, None])]
    np.save(
        tmp_path / "c.npy",
        codes_of(seen * behind_polarizers(1.2, 0.3, 50), np.random.default_rng(0)),
    )
    profile, out = tmp_path / "p.yaml", tmp_path / "c.exr"
    command = ("calibrate", "-o", profile, "--chart", tmp_path / "c.npy", "--corners")
    assert "fit no colour matrix" in cli(*command, "16,32 304,32 304,224 16,224").err
    assert cli(*command, "304,224 16,224 16,32 304,32").status == 0
    assert (
        cli(
            "reconstruct", tmp_path / "c.npy", "-o", out, "--calib", profile, "--color", "sRGB"
        ).status
        == 0
    )
    image = polcam.read_exr(out)
    patches = image.stokes[:, 16:112, 8:152].reshape(3, 4, 24, 6, 24, 3)[:, ::-1, 6:18, ::-1, 6:18]
    patches = patches.mean((2, 4)).reshape(3, 24, 3)
    wanted = chart.reference().clip(0)
    assert (
        chart.delta_e(patches[0] * wanted[19:23].sum() / patches[0, 19:23].sum(), wanted).mean() < 1
    )
    assert polcam.dolp(patches.sum(-1)) == pytest.approx(0.3, abs=0.01)
    plain = polcam.reconstruct(tmp_path / "c.npy", None, Options(calib=profile))
    assert plain.stokes[0, 28, 140] == pytest.approx(
        1.2 * seen[[56, 56, 58], [280, 282, 282]], rel=0.05
    )
    assert np.abs(polcam.preview(plain).astype(int) - polcam.preview(image)).mean() < 1
    with pytest.raises(PolcamError, match="no colour matrix"):
        polcam.reconstruct(tmp_path / "c.npy", None, Options(color="srgb"))
    with pytest.raises(PolcamError, match="each needs the other"):
        CalibrationOptions(chart=tmp_path / "c.npy")

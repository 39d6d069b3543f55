import os
import subprocess
import sys
import tracemalloc

import cv2
import numpy as np
import pytest
from helpers import measured
from hypothesis import given
from hypothesis import strategies as st
from planted import (
    EXPOSURES_US,
    behind_polarizers,
    bracket,
    gamma,
    inverse_of,
    own_colour,
    remarks,
    scene,
    srgb,
    true_s0,
    uniform,
    worst_stop,
)

import polcam
from polcam import Flag, Options, PolcamError
from polcam.polarimetry.phdr import phdr
from polcam.simulation.stage import PATCH_SIDE, PATCHES

LIGHT = scene()
SMALL = scene(shape=(64, 64))


def said(image):
    return " ".join(remarks(image))


def codes_a_microsecond(image, white):
    return image.stokes[0].mean() / 2 * white / (image.exposure_s * 1e6)


def test_a_clean_bracket_gives_radiance_and_polarization_and_no_remarks(tmp_path):
    image = polcam.merge(bracket(tmp_path / "b", LIGHT))
    assert worst_stop(image, LIGHT) < 0.003
    assert not said(image)
    assert not image.clipped.any()
    assert not (image.flags & Flag.MOVEMENT).any()
    truth = measured((LIGHT / LIGHT.max()).astype(np.float32)).stokes
    miss = image.stokes[1:] / image.stokes[0] - truth[1:] / truth[0]
    assert abs(miss.mean()) < 3e-4
    assert miss.std() < 0.008


def test_a_still_scene_is_as_clean_as_the_best_possible_mean(tmp_path):
    folder = bracket(tmp_path / "b", LIGHT)
    frames = np.array(
        [np.load(folder / f"f{k}_{us:.0f}us.npy") for k, us in enumerate(EXPOSURES_US)]
    )
    times = EXPOSURES_US[:, None, None] * (frames < 65520)
    best = (frames / 65520 * (times > 0)).sum(0) / times.sum(0)
    truth = true_s0(LIGHT)
    ours, ideal = own_colour(polcam.merge(folder))[0] / truth, true_s0(best) / truth
    # Sharing frames among a unit's angles gives up a little of the dimmer ones' light.
    assert ours.std() < 1.15 * ideal.std()


@pytest.mark.parametrize(
    ("camera", "remark"),
    [
        ({"encode": lambda x: 0.03 + 0.97 * x}, "Black is at code 196"),
        ({"encode": lambda x: 0.85 * x}, "G at 55696"),
        ({"encode": lambda x: x - 0.5 / 255, "bits": 8}, "Black is at code -0."),
        ({"encode": gamma(0.45), "bits": 8}, "gamma of 0.45"),
        ({"encode": gamma(0.8)}, "gamma of 0.80"),
        ({"encode": lambda x: 0.03 + 0.97 * gamma(0.5)(x)}, "gamma of 0.50"),
        ({"encode": lambda x: gamma(0.5)(0.02 + 0.98 * x)}, "gamma of 0.50"),
        ({"encode": srgb, "bits": 8}, "sRGB"),
        ({"encode": lambda x: srgb(0.0222 + 0.9778 * x), "bits": 8}, "Black is at code 41"),
        ({"encode": inverse_of(0, 0.6, 0.4)}, "polynomial"),
        ({"real": EXPOSURES_US + 10}, " us."),
    ],
)
def test_the_bracket_reveals_its_camera(tmp_path, camera, remark):
    image = polcam.merge(bracket(tmp_path / "b", LIGHT, **camera), tmp_path / "out.exr")
    assert worst_stop(image, LIGHT, free_scale="0.85" not in remark) < 0.012
    assert remark in said(image)
    assert "labelled" not in said(image)
    assert "moved" not in said(image)
    assert remark in said(polcam.read_exr(tmp_path / "out.exr"))


def test_wells_that_fill_unevenly_under_white_count_as_clipped(tmp_path):
    rng = np.random.default_rng(0)
    ceiling = rng.normal(0.9, 0.005, LIGHT.shape)
    image = polcam.merge(bracket(tmp_path / "b", LIGHT, encode=lambda x: np.minimum(x, ceiling)))
    assert worst_stop(image, LIGHT) < 0.005
    assert "moved" not in said(image)


def test_an_unrecorded_gain_does_not_pass_for_movement(tmp_path):
    image = polcam.merge(
        bracket(tmp_path / "b", LIGHT, electrons=330, encode=lambda x: 0.05 + 0.95 * x)
    )
    assert (image.flags & Flag.MOVEMENT > 0).mean() < 0.005
    assert worst_stop(image, LIGHT) < 0.02


@pytest.mark.parametrize(("stale", "shown"), [(1, 30), (9, 769), (16, 13137), (0, 5000)])
def test_pixels_overrule_a_wrong_label(tmp_path, stale, shown):
    real = EXPOSURES_US.copy()
    real[stale] = shown
    image = polcam.merge(bracket(tmp_path / "b", LIGHT / 2, real=real))
    assert worst_stop(image, LIGHT / 2) < 0.005
    (remark,) = remarks(image)
    assert remark.startswith(f"f{stale}_")
    assert float(remark.split("show ")[1].split()[0]) == pytest.approx(shown, rel=0.005)


def test_trusted_labels_are_kept_and_the_doubt_is_still_voiced(tmp_path):
    real = np.append(EXPOSURES_US[:-1], EXPOSURES_US[-2])
    image = polcam.merge(
        bracket(tmp_path / "b", LIGHT, real=real), None, Options(trust_exposures=True)
    )
    assert 0.08 < worst_stop(image, LIGHT) < 0.2
    assert "the label was kept" in said(image)
    assert "moved" not in said(image)


def test_a_flickering_lamp_is_no_gamma(tmp_path):
    real = EXPOSURES_US * np.random.default_rng(1).uniform(0.85, 1.15, 17)
    image = polcam.merge(bracket(tmp_path / "b", LIGHT, real=real))
    assert worst_stop(image, LIGHT, free_scale=True) < 0.015
    (remark,) = remarks(image)
    assert remark.startswith("The light changed")


@pytest.mark.parametrize(("index", "us"), [(16, 0), (2, 1e9)])
def test_a_black_or_blank_frame_is_left_out(tmp_path, index, us):
    real = EXPOSURES_US.copy()
    real[index] = us
    image = polcam.merge(bracket(tmp_path / "b", LIGHT, real=real))
    assert worst_stop(image, LIGHT) < 0.005
    assert f"f{index}_" in said(image)
    assert "left out" in said(image)


def test_a_sun_keeps_its_lower_bound_and_is_flagged(tmp_path):
    image = polcam.merge(uniform(tmp_path / "b", {1: 255, 4: 255, 16: 255}, np.uint8))
    assert codes_a_microsecond(image, 255) == pytest.approx(255)
    assert (image.clipped == 4).all()
    assert (image.flags & Flag.POLARIZATION_UNKNOWN).all()


def test_only_the_photosites_that_always_clip_are_counted(tmp_path):
    light = behind_polarizers(1.4 / 30, 0.6, 0, shape=(32, 32))
    image = polcam.merge(bracket(tmp_path / "b", light, seed=None))
    assert (image.clipped == 1).all()
    assert own_colour(image)[0] * 30 == pytest.approx((1 + 0.7 + 0.28 + 0.7) / 2, rel=1e-3)


def test_a_white_level_under_nominal(tmp_path):
    image = polcam.merge(uniform(tmp_path / "b", {1: 3001, 4: 4001}))
    assert codes_a_microsecond(image, 4095) == pytest.approx(3001)


@pytest.mark.parametrize("black", [200, None])
def test_a_black_level(tmp_path, black):
    image = polcam.merge(uniform(tmp_path / "b", {1: 300, 4: 600}), None, Options(black=black))
    assert codes_a_microsecond(image, 4095 - 200) == pytest.approx(100, rel=0.003)


@pytest.mark.parametrize("black", [0, 200])
def test_darkness_is_zero(tmp_path, black):
    folder = uniform(tmp_path / "b", dict.fromkeys(EXPOSURES_US.astype(int), black))
    image = polcam.merge(folder, None, Options(black=black or None))
    assert not image.stokes.any()
    assert (image.flags & Flag.TOO_DARK).all()


@given(st.integers(0, 2**32), st.integers(2, 6), st.floats(1.3, 4), st.sampled_from([2, 6, 64]))
def test_any_clean_bracket_has_the_scale_of_its_frames(tmp_path_factory, seed, count, ratio, side):
    light = scene(seed, (side, side + 2), stops=3)
    labels = np.rint(20 * ratio ** np.arange(count))
    folder = bracket(tmp_path_factory.mktemp("any") / "b", light, labels, seed=seed)
    image = polcam.merge(folder, None, Options(exposure_s=1e-3, white=65520))
    one = measured(folder / "f0_20us.npy", exposure_s=1e-3, white=65520)
    assert image.stokes.shape == one.stokes.shape
    assert image.stokes[0].mean() == pytest.approx(one.stokes[0].mean(), rel=0.03)


def test_order_and_stray_files_change_nothing(tmp_path):
    folder = bracket(tmp_path / "b", SMALL)
    before = polcam.merge(folder).stokes
    for k, path in zip(
        np.random.default_rng(0).permutation(17), sorted(folder.iterdir()), strict=True
    ):
        path.rename(folder / f"Z{k} {float(path.stem.split('_')[1][:-2]) / 1000:g} MS.NPY")
    for name in (".DS_Store", "Thumbs.db", "._Z1.npy", "notes.txt", "out.exr"):
        (folder / name).write_bytes(b"\0")
    assert np.array_equal(polcam.merge(folder).stokes, before)


def test_given_exposures_follow_the_names_as_people_count(tmp_path, cli):
    folder = bracket(tmp_path / "b", SMALL)
    before = polcam.merge(folder).stokes
    for path in list(folder.iterdir()):
        path.rename(folder / f"{int(path.stem.split('_')[0][1:]) + 1}.npy")
    assert "has no exposure" in cli("merge", folder, "-o", tmp_path / "a.exr").err
    listed = ",".join(f"{us:g}us" for us in EXPOSURES_US)
    ran = cli("merge", folder, "-o", tmp_path / "a.exr", "--exposures", listed, "--float32")
    assert (ran.status, ran.err) == (0, "")
    assert np.array_equal(polcam.read_exr(tmp_path / "a.exr").stokes, before)
    ran = cli("merge", folder, "-o", tmp_path / "b.exr", "--exposures", "1ms,2ms")
    assert "holds 17 frames, but --exposures has 2" in ran.err


def test_alignment_of_sixteen_bits_is_decided_once(tmp_path):
    folder = bracket(tmp_path / "b", SMALL, real=np.append(0, EXPOSURES_US[1:]), seed=None)
    left = polcam.merge(folder).stokes
    for path in folder.iterdir():
        np.save(path, np.load(path) >> 4)
    assert polcam.merge(folder).stokes == pytest.approx(left, rel=1e-4, abs=1e-7)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda path: np.save(path, np.load(path)[:32]), "its size is 64x32"),
        (lambda path: np.save(path, (np.load(path) >> 8).astype("u1")), "its format is uint8"),
        (lambda path: path.with_suffix(".npy.yaml").write_text("version: 1\ngain_db: 6"), "gain"),
        (lambda path: path.write_bytes(path.read_bytes()[:999]), "is not a whole array"),
    ],
)
def test_the_odd_frame_is_named(tmp_path, cli, change, cause):
    folder = bracket(tmp_path / "b", SMALL)
    change(folder / "f0_30us.npy")
    ran = cli("merge", folder, "-o", tmp_path / "out.exr")
    assert ran.status == 1
    assert "f0_30us.npy: " in ran.err
    assert cause in ran.err
    assert not (tmp_path / "out.exr").exists()


def test_what_is_no_bracket_is_refused(tmp_path):
    same = bracket(tmp_path / "same", SMALL, [100, 100])
    (tmp_path / "empty").mkdir()
    for path, cause in {
        bracket(tmp_path / "one", SMALL, [100]): "holds 1 usable frame",
        same: "the same exposure",
        same / "f0_100us.npy": "is not a folder",
        tmp_path / "empty": "holds no frames",
        tmp_path / "absent": "does not exist",
    }.items():
        with pytest.raises(PolcamError, match=cause):
            polcam.merge(path)


def captured(session, **plan):
    region = (0, 2048 - PATCH_SIDE, 4 * PATCH_SIDE, PATCH_SIDE)
    return polcam.capture(session, polcam.Plan(region=region, **plan), polcam.Mock(seed=0))[0]


def test_a_captured_scene_merges_to_the_mocks_known_patches(tmp_path):
    image = polcam.merge(captured(tmp_path, gain_db=6), None, Options(exposure_s=1e-3))
    assert not said(image)
    assert image.provenance.facts["simulated"] == "yes"
    for k, (s0, degree, angle) in enumerate(PATCHES):
        stokes = image.stokes[:, 16:48, 64 * k + 16 : 64 * k + 48, 1].mean((1, 2))
        assert stokes[0] == pytest.approx(s0, rel=0.003)
        assert polcam.dolp(stokes) == pytest.approx(degree * 0.99, abs=0.003)
        assert not degree or np.degrees(polcam.aolp(stokes)) == pytest.approx(angle, abs=0.1)


def test_partial_salvages_a_damaged_or_unfinished_scene(tmp_path, cli):
    folder, out = captured(tmp_path / "s"), tmp_path / "out.exr"
    frame = next(folder.glob("frame_05*.raw"))
    frame.write_bytes(frame.read_bytes()[::-1])
    ran = cli("merge", folder, "-o", out)
    assert (ran.status, out.exists()) == (1, False)
    assert "checksum" in ran.err
    assert f"Left out {frame.name}" in cli("merge", folder, "-o", out, "--partial").err
    description = folder / "scene.yaml"
    description.write_text(description.read_text().replace("complete", "unfinished"))
    assert "is an unfinished scene" in cli("merge", folder, "-o", out).err
    assert cli("merge", folder, "-o", out, "--partial").status == 0
    assert len(polcam.read_exr(out).provenance.facts["frames"].splitlines()) == 16


def test_a_session_gives_an_exr_for_each_bracket(tmp_path, cli):
    for kind in ("bracket", "snapshot", "dark", "bracket"):
        last = captured(tmp_path / "s", kind=kind)
    polcam.reject(last)
    ran = cli("merge", tmp_path / "s", "-o", tmp_path / "out")
    assert (ran.status, os.listdir(tmp_path / "out")) == (0, ["scene_0001.exr"])
    assert ran.err.count("was left out") == 3


def test_memory_does_not_grow_with_the_frames(tmp_path):
    light, peaks = scene(shape=(1024, 1024)), []
    for count in (4, 24):
        labels = np.geomspace(30, 3000, count).round()
        folder = bracket(tmp_path / str(count), light, labels, seed=None)
        tracemalloc.start()
        polcam.merge(folder)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 0.15 * 20 * light.size * 2


def test_merge_and_calibrate_load_no_network(tmp_path):
    folder = bracket(tmp_path / "b", SMALL)
    code = f"import sys, polcam; polcam.merge({str(folder)!r}); polcam.calibrate({str(folder)!r});"
    code += "sys.exit(bool({'torch', 'onnxruntime', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_thesis_recipe_is_labelled_as_not_radiance(tmp_path):
    light = behind_polarizers(true_s0(LIGHT).repeat(2, 0).repeat(2, 1), 0, 0)
    polcam.merge(bracket(tmp_path / "b", light), tmp_path / "a.exr", Options(fusion="mertens"))
    image = polcam.read_exr(tmp_path / "a.exr")
    assert "not radiance" in image.provenance.facts["method"]
    assert image.exposure_s is None
    assert not image.stokes[1:].any()
    assert (image.flags == Flag.POLARIZATION_UNKNOWN).all()
    # Unpolarized, all four angles fuse alike, and PHDR doubles them.
    frames = [np.dstack([(true_s0(light) * us / 2).clip(0, 1) * 255] * 3) for us in EXPOSURES_US]
    assert image.stokes[0].max() <= 2
    grey = cv2.createMergeMertens(0, 0, 1).process([frame.astype(np.float32) for frame in frames])
    assert np.corrcoef(grey.ravel(), image.stokes[0].ravel())[0, 1] > 0.8


def test_phdr_weighs_pairs_by_their_exposure():
    assert phdr(np.array([0.3, 0.4, 0.3, 0.2])) == pytest.approx(0.6)
    weight = np.exp(-(0.3**2) / 0.08)
    assert phdr(np.array([0.5, 0.2, 0.5, 0.2])) == pytest.approx((1 + 0.4 * weight) / (1 + weight))
    assert phdr(np.array([1.0, 0.8, 0.0, 0.8])) == pytest.approx(1.6)

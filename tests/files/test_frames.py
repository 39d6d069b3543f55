import struct
import zlib

import cv2
import numpy as np
import pytest
from helpers import CELL_A, centre, flat, measured, save
from hypothesis import given
from hypothesis import strategies as st

from polcam import PolcamError, aolp
from polcam.files.durations import duration_in, parse_duration
from polcam.files.frames import read_metadata, write_frame
from polcam.sensor.frame import Metadata

CODES = np.random.default_rng(1).integers(0, 4096, (16, 24)).astype(np.uint16)
CODES[:2, :2] = 4095


def packed(codes, name):
    first, second = codes.reshape(-1, 2).T.astype(int)
    a, nibble = (first % 256, first // 256) if name == "12p" else (first // 16, first % 16)
    return np.stack([a, nibble + 16 * (second % 16), second // 16], 1).astype(np.uint8).tobytes()


@pytest.mark.parametrize("name", ["a.png", "a.TIF", "a.tiff", "a.pgm"])
@pytest.mark.parametrize("shift", [0, 4])
def test_images_in_either_alignment(tmp_path, name, shift):
    image = measured(save(tmp_path / name, CODES << shift))
    assert image.stokes == pytest.approx(measured(CODES / 4095).stokes, abs=1e-6)
    assert image.stokes[0, 0, 0, 0] == 2
    assert image.clipped[0, 0] == 4


@pytest.mark.parametrize(("name", "channels"), [("a.bmp", 1), ("a.bmp", 3), ("a.png", 4)])
def test_equal_channels_count_as_one(tmp_path, name, channels):
    codes = (CODES >> 4).astype(np.uint8)
    stacked = np.dstack([codes, codes, codes, np.full_like(codes, 255)][:channels])
    assert (measured(save(tmp_path / name, stacked)).stokes == measured(codes).stokes).all()


@pytest.mark.parametrize(
    "array", [CODES, CODES.astype(">u2"), np.asfortranarray(CODES), CODES / 4095]
)
def test_npy(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    assert measured(tmp_path / "a.npy").stokes == pytest.approx(measured(CODES).stokes, abs=1e-6)


@pytest.mark.parametrize("name", ["12p", "12Packed", "16"])
def test_raw_formats(tmp_path, name):
    path = tmp_path / "a.RAW"
    path.write_bytes((CODES << 4).astype("<u2").tobytes() if name == "16" else packed(CODES, name))
    image = measured(path, pixel_format=name, size=(24, 16))
    assert image.stokes == pytest.approx(measured(CODES).stokes, abs=1e-6)


@pytest.mark.parametrize(
    ("length", "s0"), [(5_013_504, 2 * 16 / 255), (10_027_008, 2 * 0x1010 / 65520)]
)
def test_a_full_frame_needs_no_options(tmp_path, length, s0):
    (tmp_path / "a.raw").write_bytes(b"\x10" * length)
    image = measured(tmp_path / "a.raw")
    assert image.stokes.shape == (3, 1024, 1224, 3)
    assert centre(image)[0] == pytest.approx(s0)


@given(
    st.integers(0, 7),
    st.integers(0, 7),
    st.sampled_from(["none", "x", "y", "xy"]),
    st.integers(4, 7),
)
def test_any_crop_of_any_flip_keeps_angle_and_colour(x, y, flip, units):
    whole = flat(CELL_A, (1, 0.5, 0.25), (32, 32)) / 1000
    flipped = np.flip(whole, [axis for axis, name in enumerate("yx") if name in flip])
    image = measured(flipped[y : y + 2 * units, x : x + 2 * units], offset=(x, y), flip=flip)
    assert image.stokes.shape[1:3] == (units - y % 2, units - x % 2)
    assert np.allclose(image.stokes[0], [1, 0.5, 0.25])
    assert np.allclose(np.degrees(aolp(image.stokes)), 26.57, atol=0.01)


def test_metadata_gives_the_levels_and_the_exposure(tmp_path):
    path = tmp_path / "a.raw"
    metadata = Metadata(
        version=1, black=160, white=4160, exposure_us=500, gain_db=6.0206, serial="007"
    )
    write_frame(path, flat(CELL_A).astype(np.uint16) + 160, metadata)
    image = measured(path)
    assert centre(image)[:, 0] == pytest.approx(np.array([1000, 600, 800]) / 4000 / 2)
    assert (image.exposure_s, image.provenance.facts["serial"]) == (500e-6, "007")
    assert centre(measured(path, exposure_s=1e-3)) == pytest.approx(2 * centre(image))
    assert centre(measured(path, black=0))[0, 0] == pytest.approx(1320 / 4160 / 2)
    path.write_bytes(b"\1" + path.read_bytes()[1:])
    with pytest.raises(PolcamError, match="checksum"):
        measured(path)


def test_yaml_values_take_their_types_from_the_schema(tmp_path):
    text = "\ufeffversion: 1\r\nexposure_us: 1e-3\r\nserial: 01234567\r\n"
    text += "camera: no\r\npixel_format: 8\r\n"
    (tmp_path / "a.raw.yaml").write_bytes(text.encode())
    found = read_metadata(tmp_path / "a.raw")
    assert (found.exposure_us, found.serial, found.camera) == (0.001, "01234567", "no")


@pytest.mark.parametrize(
    ("stem", "seconds"),
    [
        ("window_1800us", 1800e-6),
        ("a_1.5ms", 1.5e-3),
        ("a 1,5 MS", 1.5e-3),
        ("exp30\u00b5s_2", 30e-6),
        ("scene.2s", 2),
        ("a_.5ms", 0.5e-3),
        ("the_1990s", None),
        ("3steps", None),
    ],
)
def test_exposure_in_a_name(stem, seconds):
    assert duration_in(stem) == (seconds and pytest.approx(seconds))


@pytest.mark.parametrize("text", ["1,800us", "1.800us", "769", "fast"])
def test_unclear_times_are_refused(text):
    with pytest.raises(ValueError, match=r"separator|unit"):
        parse_duration(text)


def png_header(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + struct.pack(">I", 13) + chunk + struct.pack(">I", zlib.crc32(chunk))
    )


def encoded(suffix, image):
    return cv2.imencode(suffix, image)[1].tobytes()


NOISE = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
BAD_FILES = {
    "empty.raw": (b"", "is empty"),
    "short.raw": (bytes(10_027_007), "5,013,504.*7,520,256.*10,027,008"),
    "packed.raw": (bytes(7_520_256), "--format 12p or --format 12Packed"),
    "odd.png": (encoded(".png", NOISE[:63, :, 0]), "64x63"),
    "photo.png": (encoded(".png", NOISE), "colour picture"),
    "photo.jpg": (encoded(".jpg", NOISE), "JPEG"),
    "huge.png": (png_header(20_000, 20_000), "100 megapixels"),
    "text.png": (b"not a picture", "damaged"),
    "text.npy": (b"not an array", "not a whole array"),
    "notes.txt": (b"hello", "not a kind of frame"),
    **{
        f"cut{s}": (encoded(s, NOISE[..., 0])[:2500], "damaged")
        for s in (".png", ".tif", ".bmp", ".pgm")
    },
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_files_name_their_cause(tmp_path, name):
    data, cause = BAD_FILES[name]
    (tmp_path / name).write_bytes(data)
    with pytest.raises(PolcamError, match=f"{name}: .*{cause}"):
        measured(tmp_path / name)


def test_a_stack_of_pages_is_not_cut_to_its_first(tmp_path):
    cv2.imwritemulti(str(tmp_path / "a.tif"), [CODES, CODES])
    with pytest.raises(PolcamError, match="several frames"):
        measured(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("array", "options", "cause"),
    [
        (np.full((4, 4), np.nan), {}, "NaN"),
        (np.full((4, 4), 300.0), {}, "--white"),
        (np.zeros((2, 4, 4, 1)), {}, "shape"),
        (CODES << 4, {"white": 4000}, "own codes"),
        (CODES, {"black": 5000}, "not below"),
    ],
)
def test_bad_arrays_and_levels(array, options, cause):
    with pytest.raises(PolcamError, match=cause):
        measured(array, **options)

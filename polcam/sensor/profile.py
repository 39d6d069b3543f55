"""What a profile's YAML holds. Levels are shares of full scale, the code that counts 1."""

from __future__ import annotations

from typing import Annotated, Generic, Literal, TypeVar

from msgspec import Meta, field

from polcam.options import MOST_ORDER, Sensor
from polcam.sensor.frame import Distance, Record, Side

T = TypeVar("T")
MOST_DEFECTS = 20_000
Coefficient = Annotated[float, Meta(ge=-1e9, le=1e9)]
Gain = Annotated[float, Meta(ge=0.01, le=100)]
White = Annotated[float, Meta(ge=0.1, le=1)]
Row = Annotated[tuple[Coefficient, ...], Meta(min_length=1, max_length=MOST_ORDER + 1)]
Triple = tuple[Coefficient, Coefficient, Coefficient]
Region = tuple[Distance, Distance, Side, Side]  # x, y, width, height on the upright sensor


class Colours(Record, Generic[T], frozen=True):
    R: T
    G: T
    B: T

    def each(self) -> tuple[T, T, T]:
        return self.R, self.G, self.B


class Curve(Record, frozen=True, kw_only=True):
    """An inverse response: a polynomial in ((level - origin) / (1 - origin)) ** exponent."""

    coefficients: Row  # from the constant term up
    exponent: Annotated[float, Meta(ge=0.1, le=10)] = 1.0
    origin: Annotated[float, Meta(ge=-0.5, le=0.5)] = 0.0
    toe: Annotated[float, Meta(ge=0, le=0.5)] = 0.0  # below this level, a straight line to zero


LINEAR = Curve(coefficients=(0.0, 1.0))


class Polarizer(Record, frozen=True, kw_only=True):
    gain: Annotated[float, Meta(ge=0.5, le=2)]
    extinction: Annotated[float, Meta(ge=2, le=1e9)] | None = None  # ratio; ideal if None
    turn_deg: Annotated[float, Meta(ge=-15, le=15)] = 0.0  # from its nominal angle


Unit = tuple[Polarizer, Polarizer, Polarizer, Polarizer]  # 0, 45, 90 and 135 degrees


class MeasuredNoise(Record, frozen=True, kw_only=True):
    """At the profile's gain."""

    electrons_at_white: Annotated[float, Meta(ge=1, le=1e7)]
    read_electrons: Annotated[float, Meta(ge=0, le=1e4)] | None = None


class Settings(Record, frozen=True, kw_only=True):
    """How the camera was set, as far as its frames said."""

    sensor: Sensor | None = None
    gain_db: float | None = None
    bits: Literal[8, 12] | None = None
    black: float | None = None  # as set, not as measured
    region: Region | None = None
    lens: str | None = None  # of the unpolarized flat, so for `vignetting`
    f_number: float | None = None  # likewise


class Profile(Record, frozen=True, kw_only=True):
    """A camera's calibration. Whatever is absent is taken as it would be with no profile."""

    version: Literal[1]
    name: str = "none"  # set on reading, for messages and headers
    caveat: str | None = None  # shown whenever the profile is used
    camera: str | None = None
    serial: str | None = None
    settings: Settings = field(default_factory=Settings)
    response: Colours[Curve] | None = None
    black: Annotated[float, Meta(ge=-0.1, le=0.5)] | None = None
    white: Colours[White] | None = None  # where each colour clips
    exposure_offset_us: Annotated[float, Meta(ge=-100, le=100)] = 0.0  # real less reported
    noise: MeasuredNoise | None = None
    polarizers: Colours[Unit] | None = None
    # ln(light reaching the sensor) = sum of [i][j] y**i x**j, with the region spanning -1 to 1.
    vignetting: Colours[Annotated[tuple[Row, ...], Meta(min_length=1, max_length=9)]] | None = None
    white_balance: tuple[Gain, Gain, Gain] | None = None
    colour_matrix: tuple[Triple, Triple, Triple] | None = (
        None  # from balanced values to linear sRGB
    )
    residuals: dict[str, float] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # what was not fitted, and why
    notes: tuple[str, ...] = ()  # what the fit found wrong with its input
    defects: Annotated[tuple[tuple[Distance, Distance], ...], Meta(max_length=MOST_DEFECTS)] = ()


NO_PROFILE = Profile(version=1)

"""From brackets, darks and flats to a profile. Each step uses what the ones before it found."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from polcam.bracket import merge_bracket, merged_mosaic
from polcam.calibration import camera, flats
from polcam.calibration.darks import measure_darks
from polcam.calibration.defects import in_even_light
from polcam.calibration.grey import fit_grey
from polcam.calibration.inputs import sorted_out
from polcam.calibration.review import Review
from polcam.calibration.survey import survey
from polcam.errors import PolcamError
from polcam.files.brackets import list_frames
from polcam.files.collections import collect
from polcam.files.frames import load_frame, read_frame
from polcam.options import CalibrationOptions, FrameOptions, Options
from polcam.pipeline import finish
from polcam.radiometry.defects import corner_of
from polcam.radiometry.linear import linearize, stated_noise
from polcam.radiometry.optics import correct_optics
from polcam.radiometry.validity import check_profile, settings_of
from polcam.sensor import layout
from polcam.sensor.frame import Frame
from polcam.sensor.images import Mosaic, Provenance
from polcam.sensor.layout import Array
from polcam.sensor.profile import MOST_DEFECTS, Profile

_MOST_DEFECTIVE = 0.002  # of the photosites; more are something else, such as a starry sky
_READING = [field.name for field in dataclasses.fields(FrameOptions)]
_WEAK = 0.15  # of its neighbours' light, in a flat


class Profiler:
    """Builds `profile`, holding every frame to the first one's camera and settings."""

    def __init__(self, options: CalibrationOptions) -> None:
        self.options = options
        self.profile = Profile(version=1)
        self.review: Review | None = None
        self._first: Frame | None = None
        self._defects: list[Array] = []

    def run(self, sources: Sequence[Path]) -> Profile:
        brackets, self.options = sorted_out(sources, self.options)
        options, dark_sources = self.options, [*map(Path, self.options.darks)]
        if not (brackets or dark_sources or options.flat or options.polarized or options.chart):
            raise PolcamError("calibrate", "it has no frames", "Give a bracket, darks or flats")
        surveys = [survey(folder, options) for folder in brackets]
        for surveyed in surveys:
            self._admit(surveyed.first, surveyed.folder)
        darks = measure_darks(self._frames(dark_sources)) if dark_sources else None
        if surveys:
            self.review = camera.fit_brackets(surveys, darks, options)
            self.profile = camera.with_brackets(self.profile, self.review)
            self._defects += [camera.bracket_defects(b, self.profile) for b in self.review.brackets]
        else:
            self._leave_out("no bracket was given", "response", "white", "exposure_offset_us")
        if darks and self._first:
            usual = stated_noise(self._first, self.profile).electrons_at_white
            self.profile = camera.with_darks(self.profile, darks, usual)
            self._defects.append(darks.hot)
        if not self.profile.noise or self.profile.noise.read_electrons is None:
            self._leave_out("it takes 12-bit frames with black above zero", "read_electrons")
        self._flats()
        if options.chart:
            self._colours(Path(options.chart))
        else:
            self._leave_out("it takes a --chart", "colour_matrix")
            self._white_balance()
        return self.profile

    def _leave_out(self, why: str, *names: str) -> None:
        self.profile = replace(
            self.profile, left_out=self.profile.left_out | dict.fromkeys(names, why)
        )

    def _admit(self, frame: Frame, source: Path) -> Frame:
        if self._first is None:
            self._first, metadata = frame, frame.metadata
            settings = replace(settings_of(frame, self.options), lens=None, f_number=None)
            self.profile = replace(
                self.profile, camera=metadata.camera, serial=metadata.serial, settings=settings
            )
        first = self._first
        remedy = "Calibrate from frames of one camera with one set of settings"
        try:
            check_profile(replace(self.profile, name="being made", black=None), frame, self.options)
        except PolcamError as error:
            raise PolcamError(source, error.cause, remedy) from error
        if (frame.codes.shape, frame.origin, frame.white) != (
            first.codes.shape,
            first.origin,
            first.white,
        ):
            raise PolcamError(source, f"differs from {first.name} in size, place or format", remedy)
        return frame

    def _frames(self, sources: Sequence[Path]) -> Iterator[Frame]:
        for source in sources:
            listing = list_frames(source, self.options)
            for entry in listing.entries:
                metadata = entry.metadata
                # Dark frames cannot show how their 16 bits are aligned.
                if self._first and metadata.white is None and self._first.codes.itemsize > 1:
                    metadata = replace(metadata, white=self._first.white)
                frame = load_frame(entry.path, metadata)
                if frame.codes.itemsize != (self._first or frame).codes.itemsize:
                    frame = load_frame(entry.path, entry.metadata)
                yield self._admit(dataclasses.replace(frame, labels=listing.labels), entry.path)

    def _linear(self, path: Path) -> tuple[Frame, Mosaic]:
        frame = self._admit(read_frame(path, self.options), path)
        return frame, linearize(frame, self.profile, self.options)

    def _flats(self) -> None:
        options, readings = self.options, []
        if options.flat:
            frame, flat = self._linear(Path(options.flat))
            self._defects.append(in_even_light(flat.values, flat.noise, _WEAK, 0))
        self._list_defects()
        if options.flat:
            flat = linearize(frame, self.profile, options)
            readings.append(flats.Reading.of(flat, None))
            assert self.profile.settings.region
            vignetting, residual = flats.fit_vignetting(flat, self.profile.settings.region)
            lens = {"lens": frame.labels.lens, "f_number": frame.labels.f_number}
            self._set(
                {"vignetting_percent": residual},
                polarizers=flats.fit_gains(readings[0]),
            )
        if options.polarized:
            from polcam.files.flats import polarized_flats

            for path, angle in polarized_flats([*map(Path, options.polarized)], options.angles_deg):
                readings.append(flats.Reading.of(self._linear(path)[1], angle))
            polarizers, residual = flats.fit_polarizers(readings)
            self._set({"polarizers_percent": residual}, polarizers=polarizers)
        else:
            self._leave_out(
                "it takes --polarized flats",
                "extinction and angles" if options.flat else "polarizers",
            )
        # Last, as it ties the profile to a lens, which the polarized flats need not share.
        if options.flat:
            self._set({}, vignetting=vignetting, settings=replace(self.profile.settings, **lens))
        else:
            self._leave_out("it takes an unpolarized --flat", "vignetting")

    def _set(self, residuals: dict[str, float], **parts: object) -> None:
        percents = {name: round(100 * share, 3) for name, share in residuals.items()}
        self.profile = replace(self.profile, residuals=self.profile.residuals | percents, **parts)

    def _list_defects(self) -> None:
        if not self._defects or self._first is None:
            return self._leave_out("it takes a bracket, darks or an unpolarized flat", "defects")
        first = self._first
        extended, window = layout.whole_periods(first.codes, first.phase)
        rows, columns = np.unravel_index(np.unique(np.concatenate(self._defects)), extended.shape)
        real = np.ones(len(rows), bool)
        for places, span in zip((rows, columns), window, strict=True):
            real &= (places >= 2 * span.start) & (places < 2 * span.stop)
        if real.sum() > min(max(_MOST_DEFECTIVE * extended.size, 8), MOST_DEFECTS):
            return self._leave_out(
                f"{real.sum():,} photosites stand out, too many to be defects", "defects"
            )
        top, left = corner_of(first, self.profile)
        sites = zip((columns[real] + left).tolist(), (rows[real] + top).tolist(), strict=True)
        self._set({}, defects=tuple(sites))

    def _colours(self, path: Path) -> None:
        from polcam.calibration.chart import fit_chart  # colour-science takes a second to import

        # The chart is shot through the lens as it is used, whatever the flat's f-number was.
        profile = replace(
            self.profile, settings=replace(self.profile.settings, lens=None, f_number=None)
        )
        (item, *others), reading = (
            collect([path]),
            Options(**{k: getattr(self.options, k) for k in _READING}),
        )
        if others or self.options.grey:
            raise PolcamError(
                "--chart", "it is one frame or bracket, and needs no --grey", "Give just that"
            )
        if item.kind == "bracket":
            image = merge_bracket(path, profile, reading)
        else:
            frame = self._admit(read_frame(item.path, reading), path)
            image = finish(linearize(frame, profile, reading), profile, reading)
        fit = fit_chart(image, self.options.corners)
        rows = tuple(map(tuple, fit.matrix.round(5).tolist()))
        self._set({}, white_balance=tuple(fit.gains.round(4).tolist()), colour_matrix=rows)
        self.profile.residuals["chart_delta_e"] = round(fit.delta_e, 2)

    def _white_balance(self) -> None:
        if self.options.grey is None:
            return self._leave_out("it takes a --grey region", "white_balance")
        if self.review is None:
            raise PolcamError("--grey", "it is a region of the first bracket", "Give a bracket")
        bracket = self.review.brackets[0]
        mosaic = correct_optics(merged_mosaic(bracket, self.profile, Provenance()), self.profile)
        gains = fit_grey(mosaic, self.options.grey, bracket.survey.first.codes.shape)
        self._set({}, white_balance=tuple(gains.round(4).tolist()))

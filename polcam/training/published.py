"""The published networks' examples and losses. Images have white at 1."""

from __future__ import annotations

import math
from functools import cached_property
from typing import ClassVar, NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from pytorch_msssim import ssim
from torch import Tensor
from torch.nn import functional

from polcam.polarimetry.interpolation import fill_colours
from polcam.sensor.layout import Array
from polcam.snapshot import dsmhdr, dsshdr, hdrcnn, published
from polcam.snapshot.published import ImageNetwork, Prepared
from polcam.training import vgg
from polcam.training.examples import Example
from polcam.training.objective import Objective, gain_db


class Batch(NamedTuple):
    """Each is (batch, channels, rows, columns); the first three are those of `Prepared`."""

    features: Tensor
    base: Tensor
    share: Tensor
    truth: Tensor  # the base where it is not known
    known: Tensor  # 1 or 0
    clipped: Tensor


class ImageObjective(Objective):
    BATCH, ENCODING, PHOTOSITES = Batch, published.ENCODING, 2
    METHOD: ClassVar[type[ImageNetwork]]

    def prepare(self, angles: Array, rng: Generator | None) -> Prepared:
        return self.METHOD.prepare(angles, self.recipe.settings())

    def encode(self, example: Example, rng: Generator | None) -> tuple[Array, ...]:
        prepared = self.prepare(published.angle_images(example.values), rng)
        means = example.truth.mean(1)
        known = fill_colours(np.isnan(means).astype(np.float32)) == 0
        truth = np.where(known, fill_colours(np.nan_to_num(means)).clip(0), prepared.base)
        clipped = published.clipped_image(example.clipped)
        return prepared.features, prepared.base, prepared.share, truth, known.astype("f4"), clipped

    def figures(self, output: Tensor, batch: Batch) -> dict[str, float]:
        base, share, truth, known, clipped = (part[0].cpu().numpy() for part in batch[1:])
        found = base + share * (self.METHOD.predicted(output[0].cpu().numpy()) - base)
        scored = clipped & (known > 0)
        before, after = (np.log((image + 0.02) / (truth + 0.02))[scored] for image in (base, found))
        count = scored.sum() + 8
        return {
            "gain_db": gain_db(*(math.sqrt(np.sum(e**2) / count) for e in (before, after))),
            "stops_clipped": float(np.abs(before).sum() / count / math.log(2)),
            "stops": float(np.abs(after).sum() / count / math.log(2)),
        }

    def window(self, batch: Batch) -> tuple[slice, ...]:
        """Where the costly terms are taken: the window that is nearest to half predicted."""
        side = self.recipe.costly_window
        if side is None or side > batch.share.shape[-1]:
            return (slice(None),)
        shares = functional.avg_pool2d((batch.share * batch.known).mean(1), side)
        number, row, column = np.unravel_index(int((shares - 0.5).abs().argmin()), shares.shape)
        spans = (slice(side * k, side * (k + 1)) for k in (row, column))
        return slice(number, number + 1), slice(None), *spans


class Dsshdr(ImageObjective):
    METHOD = dsshdr.Dsshdr

    @cached_property
    def features(self) -> vgg.Features:
        return vgg.pretrained()

    def terms(self, output: Tensor, batch: Batch) -> dict[str, Tensor]:
        """The thesis's three, with its weights."""
        # The thesis weighs by the mask alone, which leaves some of what the blend uses unlearnt.
        lacking = torch.maximum(1 - batch.features[:, 3:], batch.share)
        terms = {"light": 6 * (lacking * batch.known * (output - batch.truth.log1p())).abs().mean()}
        if not self.recipe.perceptual:
            return terms
        output, base, share, truth, known = (x[self.window(batch)] for x in (output, *batch[1:5]))
        found = base.lerp(output.clamp(max=published.MOST_LOG).expm1(), share * known)
        peak = truth.amax((1, 2, 3), keepdim=True).clamp(min=1e-3)
        found, truth = (
            (500 * x.clamp(min=0) / peak).log1p() / math.log(501) for x in (found, truth)
        )
        features = self.features.to(output.device)
        with torch.no_grad():
            wanted = features(truth)
        pairs = list(zip(features(found), wanted, strict=True))
        terms["perceptual"] = torch.stack([(a - b).abs().mean() for a, b in pairs]).sum()
        styles = [(vgg.gram(a) - vgg.gram(b)).abs().mean() for a, b in pairs]
        return terms | {"style": 120 * torch.stack(styles).sum()}

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        return torch.stack(list(self.terms(output, batch).values())).sum()


class Dsmhdr(ImageObjective):
    METHOD = dsmhdr.Dsmhdr

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        times = torch.from_numpy(dsmhdr.TIMES).to(output.device)[:, None, None]
        wanted = (batch.truth.sqrt()[:, :, None] * times.sqrt()).clamp_(max=1).flatten(1, 2)
        if not batch.known.all():
            output = wanted.lerp(output, batch.known.repeat_interleave(len(times), 1))
        window = self.window(batch)
        likeness = ssim(output[window], wanted[window], data_range=1)
        return functional.l1_loss(output, wanted) + 0.1 * (1 - likeness)


class Hdrcnn(ImageObjective):
    METHOD = hdrcnn.Hdrcnn

    def shoot(self, rng: Generator, scene: Array, size: int, training: bool) -> tuple[Array, ...]:
        return super().shoot(rng, self._tinted(rng, scene) if training else scene, size, training)

    @staticmethod
    def _tinted(rng: Generator, scene: Array) -> Array:
        """Hue turned by about 7 degrees, and saturation changed by about a tenth."""
        grey = np.full((3, 3), 1 / 3)
        turn = cv2.Rodrigues(np.full(3, np.radians(rng.normal(0, 7)) / 3**0.5))[0]
        matrix = grey + (1 + rng.normal(0, 0.1)) * turn @ (np.eye(3) - grey)
        return np.array([cv2.transform(plane, matrix) for plane in scene])

    def prepare(self, angles: Array, rng: Generator | None) -> Prepared:
        """In training: noise, any camera's curve, 8 bits, and sometimes JPEG."""
        if rng is None:
            return super().prepare(angles, rng)
        light = angles.mean(0)
        noise = rng.standard_normal(light.shape, np.float32) * rng.uniform(0, 0.01) * (light < 1)
        curve = rng.normal((0.9, 0.6), 0.1).clip(0.2).tolist()
        codes = np.rint(255 * hdrcnn.camera_curve((light + noise).clip(0, 1), *curve)).astype("u1")
        if rng.random() < 0.25:
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 101))]
            jpeg = cv2.imencode(".jpg", cv2.merge(list(codes[::-1])), quality)[1]
            codes = np.moveaxis(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), -1, 0)[::-1]
        return hdrcnn.prepared_picture(codes / np.float32(255), light)

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        """Half on illumination, a blur of log luminance, and half on reflectance, the rest."""
        luminance = output.new_tensor([0.213, 0.715, 0.072])[:, None, None]
        line = torch.exp(-(torch.arange(-6, 7, device=output.device) ** 2) / (2 * 4.2**2))
        line = line / line.sum()
        wanted = (batch.truth + hdrcnn.EPSILON).log()
        output = wanted.lerp(output.clamp(max=published.MOST_LOG), batch.known)
        found, true = ((x.exp() * luminance).sum(1, keepdim=True).log() for x in (output, wanted))
        illumination = functional.pad(found - true, (6,) * 4, "replicate")
        for shape in ((1, 1, 1, -1), (1, 1, -1, 1)):
            illumination = functional.conv2d(illumination, line.reshape(shape))
        reflectance = output - wanted - illumination
        return 0.5 * (batch.share.square() * (illumination.square() + reflectance.square())).mean()

"""What a still camera sees when nothing passes, and which pixels of a frame differ from that."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel
from edgewise.vision.tracking.stillness import glance

#: The classes of pixel. Shade has the background's hue at another brightness, as a shadow has.
SAME, SHADE, DIFFERENT = 0, 1, 2

# A pixel differs when it is further from the background than all of these allow together.
_LEAST_CHANGE, _LEAST_SHARE = 9.0, 0.05  # grey levels, and a share of the background's brightness
_DEVIATIONS = 3.5  # of the pixel's own noise, which is high in leaves and water
_SWAY = 0.3  # of the contrast around it, since even a fixed camera trembles
_HUE_WEIGHT = 3.0  # light changes brightness far more than hue, so a change of hue counts for more
_DARKEST_SHADE, _BRIGHTEST_SHADE = 0.6, 1.2
_SHADE_TINT = 7.0  # grey levels by which shade may miss the background's hue
# What is burnt out stays white when the exposure drops, though the background's copy of it is dimmed.
_GLARE, _NEAR_GLARE = 235, 190

_FIRST_MEMORY_SECONDS, _MEMORY_SECONDS = 1.0, 8.0
#: How much more slowly a pixel is learnt while it differs, so that what passes leaves no trace.
_RELUCTANCE = 0.15
_AGREEMENT = 16  # grey levels beyond which two samples simply disagree
_FIRST_SPREAD = 0.6  # of the samples' disagreement is taken for noise, and the rest for passers-by
_CONTRAST_SECONDS = 1.0
_SAMPLES_ACROSS = 32
_LEAST_GAIN = 0.01  # smaller changes of exposure are left to the running mean
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def planes_of(rgb: Array) -> Array:
    """3 x height x width, in which the kernels' loops vectorize."""
    planes = np.empty((3, *rgb.shape[:2]), np.uint8)
    cv2.split(rgb, list(planes))
    return planes


class Background:
    """A running mean and variance for each pixel (Wren et al. 1997), which follows the camera's exposure."""

    def __init__(self, samples: Sequence[Array]) -> None:
        """Starts from each pixel's commonest colour in `samples`, which leaves out what passed through."""
        middle, spread = _commonest(samples)
        self._mean = planes_of(middle).astype(np.float32)
        self._variance = spread**2
        self._busy = np.zeros(middle.shape[:2], np.uint8)
        self._age = float(len(samples) > 1) * _MEMORY_SECONDS
        self._refresh()

    def picture(self, window: tuple[slice, slice] = np.s_[:, :]) -> Array:
        return np.asarray(cv2.merge([cv2.convertScaleAbs(plane[window]) for plane in self._mean]))

    def classify(self, planes: Array) -> Array:
        """SAME, SHADE or DIFFERENT for each pixel."""
        self._follow_exposure(planes)
        self._busy = _classify(planes, self._mean, self._variance, self._contrast)
        return np.asarray(self._busy)

    def learn(self, planes: Array, held: Array, seconds: float) -> None:
        """Take in a frame that came `seconds` after the last, except where `held` is not zero."""
        self._age += seconds
        rate = min(seconds / min(self._age + _FIRST_MEMORY_SECONDS, _MEMORY_SECONDS), 1.0)
        _learn(planes, self._mean, self._variance, self._busy, held, rate)
        self._stale += seconds
        if self._stale >= _CONTRAST_SECONDS:
            self._refresh()

    def absorb(self, planes: Array, window: tuple[slice, slice], mask: Array) -> None:
        """Make the pixels of `mask`, which covers `window`, background at once."""
        np.copyto(self._mean[:, *window], planes[:, *window], where=mask > 0)
        self._stale = _CONTRAST_SECONDS

    def _refresh(self) -> None:
        grey = cv2.convertScaleAbs(self._mean[1])
        self.glance = glance(grey)
        self._contrast, self._stale = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _NEIGHBOURS), 0.0

    def _follow_exposure(self, planes: Array) -> None:
        step = max(1, planes.shape[2] // _SAMPLES_ACROSS)
        now, before = planes[:, ::step, ::step], self._mean[:, ::step, ::step]
        usable = (self._busy[::step, ::step] != DIFFERENT) & (before.max(axis=0) < 250) & (before[1] > 10)
        if usable.mean() > 0.1:
            gains = np.median((now[:, usable] + 1.0) / (before[:, usable] + 1), axis=1)
            if np.abs(gains - 1).max() > _LEAST_GAIN:
                self._mean *= gains.astype(np.float32)[:, None, None]


def _commonest(frames: Sequence[Array]) -> tuple[Array, Array]:
    """Each pixel's colour in the frame that the others agree with most, and their deviation from it.

    Unlike a median, it is right even where people stood for more than half of the time.
    """
    cap = np.full(frames[0].shape[:2], _AGREEMENT, np.uint8)
    costs = np.zeros((len(frames), *cap.shape), np.uint16)
    for first, second in combinations(range(len(frames)), 2):
        cost = cv2.min(cv2.cvtColor(cv2.absdiff(frames[first], frames[second]), cv2.COLOR_RGB2GRAY), cap)
        costs[first] += cost
        costs[second] += cost
    colours, least = frames[0].copy(), costs.min(axis=0)
    for frame, total in zip(frames, costs, strict=True):
        cv2.copyTo(frame, (total == least).view(np.uint8), colours)
    return colours, least.astype(np.float32) * (_FIRST_SPREAD / len(frames))


@kernel
def _classify(planes: Array, mean: Array, variance: Array, contrast: Array) -> Array:
    f = np.float32
    classes = np.empty(variance.shape, np.uint8)
    for y in range(variance.shape[0]):
        for x in range(variance.shape[1]):
            r, g, b = f(planes[0, y, x]), f(planes[1, y, x]), f(planes[2, y, x])
            r0, g0, b0 = min(mean[0, y, x], f(255)), min(mean[1, y, x], f(255)), min(mean[2, y, x], f(255))
            light = (r + g + b - r0 - g0 - b0) * f(1 / 3)
            hue = ((r - r0 - light) ** 2 + (g - g0 - light) ** 2 + (b - b0 - light) ** 2) * f(1 / 3)
            sway = f(_SWAY) * f(contrast[y, x])
            least = f(_LEAST_CHANGE) + f(_LEAST_SHARE / 3) * (r0 + g0 + b0)
            allowed = least * least + f(_DEVIATIONS**2) * variance[y, x] + sway * sway
            ratio = (r + g + b + f(1)) / (r0 + g0 + b0 + f(1))
            tint = ((r - ratio * r0) ** 2 + (g - ratio * g0) ** 2 + (b - ratio * b0) ** 2) * f(1 / 3)
            shade = (ratio > f(_DARKEST_SHADE)) & (ratio < f(_BRIGHTEST_SHADE)) & (tint < f(_SHADE_TINT**2))
            glare = (min(r, g, b) > f(_GLARE)) & (min(r0, g0, b0) > f(_NEAR_GLARE))
            differs = (light * light + f(_HUE_WEIGHT**2) * hue > allowed) & ~glare
            classes[y, x] = (SHADE if shade else DIFFERENT) if differs else SAME
    return classes


@kernel
def _learn(planes: Array, mean: Array, variance: Array, classes: Array, held: Array, rate: float) -> None:
    f = np.float32
    rates, squares = np.empty(variance.shape[1], np.float32), np.empty(variance.shape[1], np.float32)
    for y in range(variance.shape[0]):
        for x in range(variance.shape[1]):
            own = f(rate) * f(_RELUCTANCE) if classes[y, x] == DIFFERENT else f(rate)
            rates[x], squares[x] = f(0) if held[y, x] else own, 0
        for channel in range(3):
            for x in range(variance.shape[1]):
                change = f(planes[channel, y, x]) - mean[channel, y, x]
                mean[channel, y, x] += rates[x] * change
                squares[x] += change * change * f(1 / 3)
        for x in range(variance.shape[1]):
            # An outlier counts as if it were on the limit, so that one passer-by does not blind the pixel.
            limit = f(_LEAST_CHANGE**2) + f(_DEVIATIONS**2) * variance[y, x]
            variance[y, x] += rates[x] * (min(squares[x], limit) - variance[y, x])

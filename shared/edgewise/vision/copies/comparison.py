"""Whether two pictures are one picture, edited: laid over each other, they must agree everywhere."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.copies.overlay import laid_over, refine

#: A picture with a shorter side has too little in it to tell.
_SMALLEST_SIDE = 20
#: The finer picture is shrunk first, where its scale is this much larger.
_RESCALE_FROM = 1.15
#: Most pictures that differ do so when this many times smaller too, which is far quicker to see.
_GLANCE = 3
_RELIT = 2  # grey levels
_UNTURNED = 0.99
_MIN_CORRELATION = 0.8
#: A crop that keeps less of a picture than this is a detail of it, and no copy.
_MIN_SHARED_AREA = 0.35
#: Differences are in units of the local contrast. Heavy compression stays under the first figure on average.
#: Under the second it stays everywhere, while a changed digit or a blink goes over.
_MAX_MEAN_DIFFERENCE, _MAX_DIFFERENCE = 0.08, 0.36
#: Where two pictures hardly differ on average, less is allowed anywhere: this, plus so many times the mean.
_CLEAN_DIFFERENCE, _PEAK_OVER_MEAN = 0.1, 18
#: Grey levels, added to each contrast, so that noise in plain parts counts for little.
_NOISE = 20
#: The same two figures for colour: how far it may differ, and what is added to its strength.
_MAX_COLOUR_DIFFERENCE, _COLOUR_NOISE = 0.5, 25
#: No part of a grey picture has more chroma than this.
_GREY_CHROMA = 4
#: From this level up, brightening has bleached the colour.
_BLEACHED = 235
#: What only one picture shows counts if it is this share of it, and its levels vary by this much.
_MIN_EXTRA_AREA, _BLANK_DEVIATION = 0.005, 4
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_KNOTS = np.linspace(0, 255, 12, dtype=np.float32)
#: Each level's share in each knot of a tone curve.
_SHARES = np.maximum(0, 1 - np.abs(np.arange(256, dtype=np.float32)[:, None] - _KNOTS) / _KNOTS[1])
#: What bending the curves costs. It carries them straight through the levels that few samples have.
_BENDS = np.kron(np.eye(3), np.diff(np.eye(len(_KNOTS)), 2, axis=0))
_STIFFNESS = 0.5 * _BENDS.T @ _BENDS + 0.01 * np.eye(3 * len(_KNOTS))
_TONE_SAMPLES = 2000


class Likeness(NamedTuple):
    #: In 0..1: the correlation of the pixels, times the share of the scene that both show.
    similarity: float
    #: 1 where only the first has something that the other lost, -1 where only the second has, or else 0.
    more_scene: int
    more_colour: int
    #: Whether one was mirrored, turned or relit, and not just saved again.
    is_edited: bool = False

    def reversed(self) -> "Likeness":
        return self._replace(more_scene=-self.more_scene, more_colour=-self.more_colour)


def compare(first: Array, second: Array, overlay: Array) -> Likeness | None:
    """How alike two RGB pictures are, given a rough `overlay`, or None if neither is a copy of the other."""
    scale = math.sqrt(abs(np.linalg.det(overlay)))
    if scale >= 1:
        return _compare_with_finer(first, second, overlay, scale)
    likeness = _compare_with_finer(second, first, np.linalg.inv(overlay), 1 / scale)
    return likeness.reversed() if likeness else None


def _compare_with_finer(first: Array, second: Array, overlay: Array, scale: float) -> Likeness | None:
    if min(*first.shape[:2], min(second.shape[:2]) / scale) < _SMALLEST_SIDE:
        return None
    if scale > _RESCALE_FROM:
        second, to_smaller = _shrunk(second, scale)
        overlay = to_smaller @ overlay
    # Shrinking mixes tones, and no curve then leads from those of a relit copy to the original's.
    relit = _is_relit(first, second)
    if not relit and min(*first.shape[:2], *second.shape[:2]) >= 2 * _GLANCE * _SMALLEST_SIDE:
        (a, to_a), (b, to_b) = _shrunk(first, _GLANCE), _shrunk(second, _GLANCE)
        glance = _fitted(a, b, to_b @ overlay @ np.linalg.inv(to_a))
        if glance is None:
            return None
        overlay = np.linalg.solve(to_b, glance[1] @ to_a)
    fitted = _fitted(first, second, overlay)
    is_turned = np.diag(overlay)[:2].min() < _UNTURNED * np.abs(overlay[:2, :2]).sum(axis=1).min()
    return fitted[0]._replace(is_edited=bool(relit or is_turned)) if fitted else None


def _shrunk(rgb: Array, factor: float) -> tuple[Array, Array]:
    """`rgb` made smaller, and the overlay from it to that."""
    smaller = cv2.resize(rgb, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    return smaller, np.diag([1 / factor, 1 / factor, 1])


def _fitted(first: Array, second: Array, overlay: Array) -> tuple[Likeness, Array] | None:
    """The likeness of two pictures of about one scale, and their exact overlay."""
    greys = _grey(first), _grey(second)
    overlay, correlation = refine(*greys, overlay)
    if correlation < _MIN_CORRELATION:
        return None

    covered = _covered(*greys, overlay), _covered(*greys[::-1], np.linalg.inv(overlay))
    shared_area = min(cv2.countNonZero(mask) / mask.size for mask in covered)
    first_has_more, second_has_more = map(_shows_more, greys, covered)
    # Two shots from the hand each show a strip that the other lacks.
    if shared_area < _MIN_SHARED_AREA or (first_has_more and second_has_more):
        return None

    laid = laid_over(second, overlay, first.shape, cv2.INTER_LINEAR)
    inner = cv2.erode(covered[0], _square(9), borderValue=0)
    if not _same_shapes(first, laid, inner) or (more_colour := _more_colour(first, laid, inner)) is None:
        return None
    return Likeness(correlation * shared_area, first_has_more - second_has_more, more_colour), overlay


def _covered(grey: Array, other: Array, overlay: Array) -> Array:
    return laid_over(np.ones_like(other), overlay, grey.shape, cv2.INTER_NEAREST)


def _shows_more(grey: Array, covered: Array) -> bool:
    """Whether there is anything beyond the part that is covered. A plain border is nothing."""
    beyond = 1 - cv2.dilate(covered, _square(5))
    if cv2.countNonZero(beyond) < _MIN_EXTRA_AREA * beyond.size:
        return False
    return bool(cv2.meanStdDev(grey, mask=beyond)[1].item() > _BLANK_DEVIATION)


def _same_shapes(first: Array, second: Array, inner: Array) -> bool:
    a, b = (cv2.GaussianBlur(grey, (5, 5), 1.0) for grey in _in_one_tone(first, second, inner))
    inside, mean, difference = inner.astype(np.float32), cv2.addWeighted(a, 0.5, b, 0.5, 0), a - b
    # A copy may be softer or sharper throughout, and a tone curve leaves some slow drift.
    curvature = cv2.Laplacian(mean, -1) * inside
    difference -= curvature * (np.vdot(difference, curvature) / (np.vdot(curvature, curvature) + 1))
    difference *= inside
    difference -= 0.7 * cv2.blur(difference, (15, 15)) * inside
    local = cv2.sqrt(np.abs(cv2.sqrBoxFilter(difference, -1, (5, 5))[::2, ::2]))
    contrast = cv2.morphologyEx(mean, cv2.MORPH_GRADIENT, _square(7))[::2, ::2] * inside[::2, ::2]
    relative = local / (contrast + _NOISE) * inside[::2, ::2]
    typical = np.vdot(relative, contrast) / contrast.sum() if contrast.any() else math.inf
    allowed = _MAX_DIFFERENCE
    if not _is_relit(first, second, inner):  # bleached colours differ in spots
        allowed = min(allowed, _CLEAN_DIFFERENCE + _PEAK_OVER_MEAN * typical)
    return bool(typical <= _MAX_MEAN_DIFFERENCE and relative.max() <= allowed)


def _in_one_tone(first: Array, second: Array, inner: Array) -> tuple[Array, Array]:
    """Both in float32 grey, one through the curves that give it the other's tones.

    Bleached parts cannot be brought back, so both ways round are tried.
    """
    stride = max(1, round(math.sqrt(inner.size / _TONE_SAMPLES)))
    a, b = (
        cv2.blur(rgb, (3, 3))[::stride, ::stride][inner[::stride, ::stride] > 0] for rgb in (first, second)
    )
    ways = (*_tone_curves(a, b), first, second), (*_tone_curves(b, a), second, first)
    _, curves, source, target = min(ways, key=lambda way: way[0])
    toned = cv2.transform(cv2.LUT(source, curves[None].astype(np.float32)), np.ones((1, 3), np.float32))
    return toned, _grey(target).astype(np.float32)


def _tone_curves(source: Array, target: Array) -> tuple[float, Array]:
    """The share of `target`'s variance left over by 256 x 3 curves that add `source`'s channels up to it."""
    shares, wanted = _SHARES[source].reshape(len(source), -1), target @ _LUMA
    knots = np.outer(_LUMA, _KNOTS).ravel()
    knots += np.linalg.solve(shares.T @ shares + _STIFFNESS, shares.T @ (wanted - shares @ knots))
    return float(np.var(wanted - shares @ knots) / (np.var(wanted) + 1)), _SHARES @ knots.reshape(3, -1).T


def _more_colour(first: Array, second: Array, inner: Array) -> int | None:
    """As in `Likeness`, or None where they differ in colour, as one shirt in red and in blue does."""
    a, b = (cv2.blur(rgb, (7, 7))[::6, ::6][inner[::6, ::6] > 0] for rgb in (first, second))
    chromas = [(rgb[:, ::2] - (rgb @ _LUMA)[:, None]) * (0.71, 0.56) for rgb in (a, b)]
    strengths = [np.hypot(*chroma.T) for chroma in chromas]
    first_is_grey, second_is_grey = (bool(strength.max() <= _GREY_CHROMA) for strength in strengths)
    if first_is_grey or second_is_grey:
        return second_is_grey - first_is_grey
    gain = math.sqrt(strengths[1].sum() / strengths[0].sum())
    difference = np.hypot(*(chromas[0] * gain - chromas[1] / gain).T)
    allowed = _MAX_COLOUR_DIFFERENCE * (strengths[0] * gain + strengths[1] / gain + _COLOUR_NOISE)
    bleached = np.maximum(a @ _LUMA, b @ _LUMA) >= _BLEACHED
    return 0 if ((difference <= allowed) | bleached).all() else None


def _is_relit(first: Array, second: Array, within: Array | None = None) -> bool:
    return bool(abs(np.subtract(cv2.mean(first, within), cv2.mean(second, within))[:3] @ _LUMA) > _RELIT)


def _grey(rgb: Array) -> Array:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def _square(side: int) -> Array:
    return np.ones((side, side), np.uint8)

"""Choosing which frames of a stream are worth indexing: a rate limit, then a change gate."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.imaging.working import shrink
from edgewise.vision.arrays import Array

DEFAULT_RATE = 2.0

_GRID_SIDE = 256
# A cell has changed when it differs by this many deviations of the noise, kept within these levels.
_NOISE_DEVIATIONS, _LEAST_CHANGE, _MOST_NOISE = 5, 16, 48
_MAD_TO_DEVIATION = 1.48  # noise is measured by the median absolute deviation, which objects do not sway
_CELLS_IN_AN_OBJECT = 4  # of any 3 x 3
_IN_PLACE = np.ones((1, 1), np.uint8)
_SWAY = np.ones((3, 3), np.uint8)  # even a fixed camera moves by a pixel or two

_OVERLAY_BAND = 0.2  # of the height, at the top and at the bottom
_LARGEST_CLOCK = 0.02  # of the area
_TICK_SECONDS = 1.1  # a clock's second, with some slack
_TICKING_SECONDS = 2.9  # how long a place must tick to count as a clock
_MISSED_TICKS = 3  # some digits are much like the next, so a known clock may miss this many
_DIGIT = np.ones((5, 5), np.uint8)
_CLOCK_FACE = np.ones((9, 49), np.uint8)  # reaches from the seconds to the minutes


class Gate:
    """Passes at most `rate` frames a second, and of those only the ones that differ from the last to pass.

    Ask `due` first, since it needs no pixels, and then `changed`. Changes within the `ignore` boxes (x, y,
    width, height in the frame's pixels) never count, nor do those of a clock overlay, once it is recognised.
    """

    def __init__(self, rate: float = DEFAULT_RATE, ignore: Sequence[Sequence[float]] = ()) -> None:
        if not 0 < rate < math.inf:
            raise InvalidInputError(f"the rate must be a positive number of frames a second, not {rate}")
        self._rate, self._ignore = rate, ignore
        self._slot: int | None = None
        self._shape: tuple[int, ...] = ()

    def due(self, time: float) -> bool:
        """Whether a frame at `time`, in seconds, is the first of its 1 / rate interval."""
        last, self._slot = self._slot, math.floor(time * self._rate + 1e-6)
        return self._slot != last

    def changed(self, rgb: Array, time: float) -> bool:
        cells = shrink(rgb, _GRID_SIDE).copy()
        if rgb.shape != self._shape:
            self._shape, self._kept, self._previous = rgb.shape, cells, cells
            self._watched = _outside(self._ignore, rgb.shape, cells.shape)
            self._clocks = _Clocks(cells.shape[:2], 1 / self._rate)
            return True
        clocks = self._clocks.update(_differing(cells, self._previous, _IN_PLACE) & self._watched, time)
        self._previous = cells
        # Against the last frame kept, not the previous one, so that slow changes add up.
        change = _differing(cells, self._kept, _SWAY) & self._watched & ~clocks
        if _neighbours(change).max() < min(_CELLS_IN_AN_OBJECT, change.size):
            return False
        self._kept = cells
        return True


class _Clocks:
    """Finds overlays: small places near the top or bottom edge that change every second, on and on."""

    def __init__(self, shape: tuple[int, ...], interval: float) -> None:
        self._longest_pause = _TICK_SECONDS + interval
        self._needed = max(_TICKING_SECONDS, 2 * interval)
        self._first_tick, self._last_tick = np.zeros(shape), np.full(shape, -np.inf)
        self._ticking = np.zeros(shape, bool)
        self._in_band = np.abs(np.linspace(-0.5, 0.5, shape[0]))[:, None] > 0.5 - _OVERLAY_BAND

    def update(self, change: Array, time: float) -> Array:
        """The cells that clocks cover, given those that differ from the previous frame."""
        tick = _grown(change & (_neighbours(change) > 1), _DIGIT) & self._in_band
        pause = np.abs(time - self._last_tick)
        self._first_tick[tick & (pause > self._longest_pause)] = time
        self._last_tick[tick] = time
        self._ticking &= pause <= _MISSED_TICKS * self._longest_pause
        self._ticking |= tick & (time - self._first_tick >= self._needed)
        if self._ticking.mean() > _LARGEST_CLOCK:  # traffic, not digits
            self._ticking[:] = False
        return _grown(self._ticking, _CLOCK_FACE)


def _differing(cells: Array, earlier: Array, reach: Array) -> Array:
    """The cells whose colour, beyond the noise, is not to be found within `reach` in the other frame."""
    sample = cells[::4, ::4].astype(np.int16) - earlier[::4, ::4]
    noise = _MAD_TO_DEVIATION * np.median(np.abs(sample - np.median(sample)))
    excess = np.maximum(_excess(cells, earlier, reach), _excess(earlier, cells, reach))
    over = excess > int(np.clip(_NOISE_DEVIATIONS * noise, _LEAST_CHANGE, _MOST_NOISE))
    return np.asarray(over[..., 0] | over[..., 1] | over[..., 2])


def _excess(cells: Array, other: Array, reach: Array) -> Array:
    return cv2.max(
        cv2.subtract(cells, cv2.dilate(other, reach)), cv2.subtract(cv2.erode(other, reach), cells)
    )


def _neighbours(mask: Array) -> Array:
    return cv2.boxFilter(mask.view(np.uint8), -1, (3, 3), normalize=False, borderType=cv2.BORDER_REPLICATE)


def _grown(mask: Array, shape: Array) -> Array:
    return cv2.dilate(mask.view(np.uint8), shape).view(bool)


def _outside(boxes: Sequence[Sequence[float]], frame: tuple[int, ...], grid: tuple[int, ...]) -> Array:
    """The cells of `grid` that no box, in the pixels of `frame`, touches."""
    mask = np.ones(grid[:2], bool)
    down, across = grid[0] / frame[0], grid[1] / frame[1]
    for x, y, w, h in boxes:
        rows = slice(max(0, int(y * down)), max(0, math.ceil((y + h) * down)))
        mask[rows, max(0, int(x * across)) : max(0, math.ceil((x + w) * across))] = False
    return mask

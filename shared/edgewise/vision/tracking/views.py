"""Choosing the few views of a track that are worth indexing, while it goes on."""

from typing import NamedTuple

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.tracking.background import Background
from edgewise.vision.tracking.boxes import area_of, overlap, shared_area
from edgewise.vision.tracking.false_motion import is_real
from edgewise.vision.tracking.figures import figure_of, mask_of
from edgewise.vision.tracking.signatures import signature
from edgewise.vision.tracking.things import Thing

#: The best view of each period, in seconds, is a candidate. Periods double, so a long stay adds few.
_FIRST_PERIOD, _LONGEST_PERIOD = 0.7, 6.0
MOST_VIEWS = 6
#: A candidate is kept if its signature is less like every kept one than this, or if it is this much better.
_NOVEL, BETTER = 0.93, 1.3
#: One that is this much worse than the best so far is not worth its cost.
_POOR = 0.5
_WORTH_A_LOOK = 1.04  # times the candidate's quality
#: A thing that stays cut off by the frame's edge for this long may never be wholly in view.
_ENTERING_SECONDS = 0.7
#: A box that is less full than this probably holds more than the thing.
_SOLID = 0.45


class View(NamedTuple):
    time: float
    #: The whole frame, at its own resolution.
    frame: Array
    #: The thing, in the tracker's pixels.
    box: Array
    figure: Array
    quality: float
    whole: bool


def quality_of(thing: Thing) -> float:
    """Greater for a larger view, and for one that shows all of the thing and nothing else."""
    covered = sum(shared_area(thing.box, other.box) for other in thing.neighbours) / area_of(thing.box)
    alone = (0.75 if thing.neighbours else 1) * max(1 - covered, 0.1) * (0.6 if thing.divided else 1)
    fill = min(thing.blob.area / area_of(thing.box) / _SOLID, 1)
    whole = fill * (0.4 if thing.at_border else 1) * overlap(thing.box, thing.blob.box) * thing.fit**0.5
    return float(alone * whole * np.sqrt(thing.blob.area))


class ViewPicker:
    """One track's views. If `eager`, the first is kept at once, so that alerts need not wait for a better."""

    def __init__(self, start: float, eager: bool) -> None:
        self._start, self._eager = start, eager
        self._period, self._due = _FIRST_PERIOD, start + _FIRST_PERIOD
        self._candidate: View | None = None
        self._looks: list[Array] = []
        self._best = 0.0
        self._has_whole = False

    def consider(self, thing: Thing, frame: Array, rgb: Array, background: Background) -> None:
        """Make the thing's present view the candidate, if it is better. `rgb` is the tracker's `frame`."""
        quality = quality_of(thing)
        if self._candidate and quality < _WORTH_A_LOOK * self._candidate.quality:
            return
        if is_real(thing.blob, rgb, background):
            figure = figure_of(rgb, thing.box, mask_of(thing.blob, thing.box))
            self._candidate = View(thing.last_seen, frame, thing.box, figure, quality, not thing.at_border)

    def take(self, time: float, ended: bool) -> View | None:
        """The view to index now, if any."""
        view = self._candidate
        if view is None:
            return None
        first_whole = view.whole and not self._has_whole
        urgent = self._eager and (first_whole or (not self._looks and time - self._start > _ENTERING_SECONDS))
        if not (urgent or ended or time >= self._due):
            return None
        self._candidate, self._due = None, time + self._period
        self._period = min(2 * self._period, _LONGEST_PERIOD)
        look = signature(view.figure)
        novel = all(look @ kept < _NOVEL for kept in self._looks) and len(self._looks) < MOST_VIEWS
        if not (
            first_whole or view.quality > BETTER * self._best or (novel and view.quality > _POOR * self._best)
        ):
            return None
        self._looks.append(look)
        self._best, self._has_whole = max(self._best, view.quality), self._has_whole or view.whole
        return view

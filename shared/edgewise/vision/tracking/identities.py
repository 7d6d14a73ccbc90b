"""Keeping each track on one thing. After things have met or been hidden, their looks decide who is who."""

from dataclasses import dataclass, field

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.tracking.boxes import area_of, centre_of, grown, shared_area, size_of
from edgewise.vision.tracking.figures import figure_of, mask_of, widened
from edgewise.vision.tracking.signatures import signature
from edgewise.vision.tracking.things import Thing
from edgewise.vision.vectors import unit

#: A thing is in the clear while others cover, or are covered by, less than this share of its box.
_COVERED = 0.4
#: Or while this share of it is before the others, and its template fits this well.
_IN_FRONT, _FITTING = 0.9, 0.5
#: For how many frames it must be in the clear before its look is trusted.
_TELLING_FRAMES = 3
# The likeness below which a thing is no longer its track's, and above which it takes up a lost track.
_STRANGER, _SAME = 0.72, 0.84
#: How much better than its own another track must fit, to be taken for the right one.
_LOYALTY = 0.015
_LOOK_RATE = 0.3
#: For how long a track waits for its thing, and how far that may go meanwhile, in its longer side a second.
_WAITING_SECONDS, _ROAMING = 3.0, 1.0
#: A thing that has been among others for this long is taken to be who it was.
_DOUBTFUL_SECONDS = 5.0
#: For how long a new thing that shows no clear look waits for one, before it gets a track of its own.
_NEWCOMER_SECONDS = 0.7
#: In how many frames a new track must be sure: usually, and beside something of this many times its area.
_FRAMES_ALONE, _FRAMES_BESIDE, _LARGER = 2, 6, 1.8
#: And if it is this much less slim than that, as a head or a pair of legs is.
_FRAMES_AS_PIECE, _STUBBY = 50, 0.7
#: And if it has fewer pixels than this, near where another was last sure: it may be a glimpse of that one.
_SLIGHT, _FRAMES_IF_SLIGHT = 400, 15
#: While a thing is beyond doubt, its look is checked only in one of so many frames.
_CHECK_EVERY = 5


@dataclass(eq=False)
class Track:
    #: The times and boxes at which its thing surely was.
    path: list[tuple[float, Array]] = field(default_factory=list)
    #: The running mean of its signatures.
    look: Array | None = None
    thing: Thing | None = None
    #: Its thing has been hidden or among others since the path's end.
    in_doubt: bool = False
    standing: float = 0.0

    @property
    def established(self) -> bool:
        """Whether it is more than a flicker, such as a foot that entered before its owner."""
        return self.standing >= 1

    def extend(self) -> None:
        assert self.thing
        last = self.path[-1][0] if self.path else -np.inf
        self.path += [step for step in self.thing.trail if step[0] > last]
        self.thing.trail, self.in_doubt = self.thing.trail[-1:], False


class Identities:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        #: The signatures of each thing's latest frames in the clear.
        self._looks: dict[Thing, list[Array]] = {}

    def update(self, things: list[Thing], rgb: Array, time: float) -> list[Track]:
        """Take in the tracker's things after a frame. Returns the tracks that have ended."""
        things = [thing for thing in things if thing.confirmed]
        sure = {track.thing for track in self.tracks if track.look is not None and not track.in_doubt}
        self._looks = {thing: self._latest_looks(thing, rgb, thing in sure) for thing in things}
        for track in self.tracks:
            if track.thing not in self._looks:
                track.thing = None
            track.in_doubt |= track.thing is None or not _is_clear(track.thing)
        for thing in things:
            if not thing.lost:
                self._identify(thing, time)
        for track in self.tracks:
            if not track.established and track.thing and track.path[-1][0] == time:
                track.standing += _credit(track.thing, things, self.tracks)
        ended = [
            track for track in self.tracks if not track.thing and time - track.path[-1][0] > _WAITING_SECONDS
        ]
        self.tracks = [track for track in self.tracks if track not in ended]
        return ended

    def end_all(self) -> list[Track]:
        ended, self.tracks, self._looks = self.tracks, [], {}
        return ended

    def _latest_looks(self, thing: Thing, rgb: Array, sure: bool) -> list[Array]:
        if not _is_clear(thing) or thing.at_border:
            return []
        if sure and thing.frames % _CHECK_EVERY:
            return self._looks[thing]
        look = signature(figure_of(rgb, thing.box, mask_of(thing.blob, thing.box)))
        return [*self._looks.get(thing, []), look][-_TELLING_FRAMES:]

    def _identify(self, thing: Thing, time: float) -> None:
        own = next((track for track in self.tracks if track.thing is thing), None)
        looks = self._looks[thing]
        if own and own.look is not None and not own.in_doubt and thing.frames % _CHECK_EVERY:
            own.extend()
            return
        rivals = [track for track in self.tracks if track is not own and _may_be(track, thing, time)]
        if len(looks) == _TELLING_FRAMES:
            look = unit(np.sum(looks, axis=0))
            track = self._bind(thing, own, _likeliest(look, own, rivals))
            track.look = look if track.look is None else unit(track.look + _LOOK_RATE * (look - track.look))
        elif own is None:
            waited = time - thing.trail[0][0] > _NEWCOMER_SECONDS
            if waited or (not rivals and _is_clear(thing)):
                self._bind(thing, None, None)
        elif (
            not own.in_doubt
            or time - own.path[-1][0] > _DOUBTFUL_SECONDS
            or (own.look is None and _is_clear(thing))
        ):
            own.extend()

    def _bind(self, thing: Thing, own: Track | None, track: Track | None) -> Track:
        if track is None:
            self.tracks.append(track := Track())
        if own and own is not track:
            own.thing, own.in_doubt = None, True
        if track is not own and (own or track.path):  # where it was while in doubt is not known
            thing.trail = thing.trail[-_TELLING_FRAMES:]
        track.thing = thing
        track.extend()
        return track


def _credit(thing: Thing, things: list[Thing], tracks: list[Track]) -> float:
    """What one sure frame adds to a new track's standing."""
    if thing.blob.area < _SLIGHT:
        known = [track.path[-1][1] for track in tracks if track.established]
        if any(shared_area(grown(box, *size_of(box) / 2), thing.box) for box in known):
            return 1 / _FRAMES_IF_SLIGHT
    near = [other.box for other in things if not other.lost and shared_area(widened(other.box), thing.box)]
    larger = [size_of(box) for box in near if area_of(box) > _LARGER * area_of(thing.box)]
    width, height = size_of(thing.box)
    if any(height / width < _STUBBY * high / wide for wide, high in larger):
        return 1 / _FRAMES_AS_PIECE
    return 1 / (_FRAMES_BESIDE if larger else _FRAMES_ALONE)


def _is_clear(thing: Thing) -> bool:
    covered = sum(shared_area(thing.box, other.box) for other in thing.neighbours)
    in_front = thing.visible > _IN_FRONT and thing.fit > _FITTING
    return not thing.lost and (in_front or covered < _COVERED * area_of(thing.box))


def _may_be(track: Track, thing: Thing, time: float) -> bool:
    """Whether the track could have become this thing since it was last sure."""
    if not track.in_doubt or track.look is None:
        return False
    last, box = track.path[-1]
    reach = size_of(box).max() * (0.5 + _ROAMING * (time - last))
    near = np.hypot(*(centre_of(thing.box) - centre_of(box))) < reach
    return bool(near and 0.4 < area_of(thing.box) / area_of(box) < 2.5)


def _likeliest(look: Array, own: Track | None, rivals: list[Track]) -> Track | None:
    """The track that a thing with this look is on, or None if it needs a new one."""
    if own and own.look is None:
        return own
    likeness = {
        track: float(look @ track.look) for track in [*rivals, own] if track and track.look is not None
    }
    best = max(rivals, key=likeness.__getitem__, default=None)
    if own and likeness[own] < _STRANGER:
        own = None
    if (
        best
        and likeness[best] > _SAME
        and (not own or (own.in_doubt and likeness[best] > likeness[own] + _LOYALTY))
    ):
        return best
    return own

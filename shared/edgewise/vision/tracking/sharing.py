"""Sharing a frame's blobs out among the things that are being followed."""

from dataclasses import dataclass, field

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.tracking.blobs import LEAST_AREA, Blob, blob_in, components
from edgewise.vision.tracking.boxes import area_of, grown, shared_area
from edgewise.vision.tracking.templates import align, claim
from edgewise.vision.tracking.things import Thing

#: A thing is there if this share of it lies on foreground that nothing nearer has taken.
_LEAST_FOUND = 0.25
# And if that has its colours. One that was lost must do better, or it would seize the next passer-by.
_LEAST_LIKENESS, _LIKENESS_AFTER_LOSS = 0.35, 0.5
#: Pixels that a thing's template leaves over are another thing's once they come to this share of its own.
_STRANGER = 0.5
_ENTERING = 1.5  # the same, for a thing that may be coming into view
#: Things crowd each other when each has this share of its pixels in the same blob.
_TOUCHING = 0.2


@dataclass
class Share:
    thing: Thing
    #: Where its template fits.
    box: Array
    blobs: list[Blob] = field(default_factory=list)
    neighbours: list[Thing] = field(default_factory=list)


def share_out(things: list[Thing], mask: Array, rgb: Array, time: float) -> tuple[list[Share], list[Blob]]:
    """The share of each thing that is in sight, and the blobs that are nobody's."""
    shares, owners = _place(things, mask, rgb, time)
    strays = []
    for blob in components(mask):
        strays += _divide(blob, owners[blob.window] * blob.mask, shares)
    return [share for share in shares.values() if share.blobs], strays


def _place(things: list[Thing], mask: Array, rgb: Array, time: float) -> tuple[dict[int, Share], Array]:
    """Align the templates, the surest and nearest first. Gives them by number, and each pixel's number."""
    free, owners, bids = mask.copy(), np.zeros(mask.shape, np.uint8), np.zeros(mask.shape, np.float32)
    shares: dict[int, Share] = {}
    for thing in sorted(things, key=lambda thing: (not thing.confirmed, thing.lost, -thing.box[3])):
        box, reach = thing.expected(time)
        across, down, hidden, found, likeness = align(thing.template, box, reach, rgb, free)
        thing.visible, thing.fit = 1 - hidden, found * likeness / max(1 - hidden, _LEAST_FOUND)
        if found > _LEAST_FOUND and likeness > (_LIKENESS_AFTER_LOSS if thing.lost else _LEAST_LIKENESS):
            share = shares[len(shares) + 1] = Share(thing, box + np.array([across, down] * 2))
            claim(thing.template, share.box, len(shares), rgb, free, owners, bids)
    return shares, owners


def _divide(blob: Blob, owners: Array, shares: dict[int, Share]) -> list[Blob]:
    """Add the parts of one blob to their owners' shares, and return the rest."""
    counts = np.bincount(owners[blob.mask > 0])
    present = {
        number: shares[number] for number in np.flatnonzero(counts >= LEAST_AREA / 2).tolist() if number
    }
    if not present:
        return [blob]
    alone, *others = present.values()
    room = _ENTERING if alone.thing.at_border else _STRANGER
    if not others and (alone.thing.young or counts[0] < room * _bulk(alone)):
        alone.blobs.append(blob)
        return []
    left, top = blob.window[1].start, blob.window[0].start
    touching = [share for number, share in present.items() if counts[number] > _TOUCHING * _bulk(share)]
    for number, share in present.items():
        share.blobs.append(blob_in((owners == number).view(np.uint8), left, top))
    for share in touching:
        share.neighbours += [other.thing for other in touching if other is not share]
    strays: list[Blob] = []
    for rest in components((owners == 0) & blob.mask, left, top):
        nearest = max(present.values(), key=lambda share: shared_area(grown(share.box, 3, 3), rest.box))
        (strays if rest.area > _STRANGER * _bulk(nearest) else nearest.blobs).append(rest)
    return strays


def _bulk(share: Share) -> float:
    return float(share.thing.template[..., 3].mean()) * area_of(share.box)

"""Whether two items are copies, and which is the better one to keep."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edgewise.analysis.feature import Record
from edgewise.analysis.features.colour_layouts import thumbnail
from edgewise.analysis.features.keypoints import landmarks, picture_size
from edgewise.imaging.working import decode_working
from edgewise.retrieval.method import Gallery
from edgewise.v1.image_pb2 import Image
from edgewise.vision.arrays import Array
from edgewise.vision.copies.comparison import Likeness, compare
from edgewise.vision.copies.overlay import plain_overlays, rough_agreement
from edgewise.vision.keypoints.geometry import align

#: Pixels are compared only under an overlay at which the thumbnails correlate this well.
_MIN_ROUGH_AGREEMENT = 0.85
#: From this support up, the keypoints' overlay is tried.
_MIN_SUPPORT = 5
#: Two overlays that put no corner further apart than this share of the picture come to the same.
_SAME_OVERLAY = 0.01
#: How many frames or pages of two items are compared, of those that both have.
_COMPARED_PICTURES = 8
#: A thumbnail whose levels deviate by less than this shows nothing, as at the start of a fade.
BLANK_DEVIATION = 2
#: Of two copies of one size, a file this much larger was compressed less.
_CLEARLY_LARGER = 1.5
_CACHED_PICTURES = 16


class Item(NamedTuple):
    """A still picture, or the frames or pages of one file, in their order."""

    pictures: Sequence[Image]
    #: The picture that stands for it.
    cover: Image
    #: The same for the same bytes, and empty where those are not known.
    digest: bytes

    @property
    def is_still(self) -> bool:
        return len(self.pictures) == 1 and not self.cover.HasField("clip_seconds")


class Judge:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self._record = lru_cache(_CACHED_PICTURES)(lambda key: gallery.records([key]).get(key))
        #: How often pixels were compared, which is what takes the time.
        self.comparisons = 0

    def likeness(self, first: Item, second: Item) -> Likeness | None:
        """None unless they are copies. A photo is no copy of a video that shows it."""
        if first.is_still != second.is_still:
            return None
        if any(image.still and not image.live for image in (*first.pictures, *second.pictures)):
            return None  # a still camera's clips share their scene, whatever happens in them
        found = []
        for a, b in _corresponding(first, second):
            records = self._record(a.key), self._record(b.key)
            if records[0] is None or records[1] is None:
                return None
            if not all(record and record[thumbnail].luma.std() < BLANK_DEVIATION for record in records):
                if (likeness := self._compared(a, b, _overlays(records[0], records[1]))) is None:
                    return None
                found.append(likeness)
        return min(found, default=None)

    def _compared(self, a: Image, b: Image, overlays: list[Array]) -> Likeness | None:
        jpegs = self._gallery.working([a.key, b.key]) if overlays else {}
        if len(jpegs) < 2:
            return None
        self.comparisons += 1
        first, second = map(decode_working, jpegs.values())
        return next(filter(None, (compare(first, second, overlay) for overlay in overlays)), None)


def is_better(first: Item, second: Item, likeness: Likeness) -> bool:
    """Whether to keep `first`: it is uncropped, or else in colour, larger, compressed less, or older."""
    a, b = first.cover, second.cover
    pixels = a.width * a.height - b.width * b.height
    older = b.capture_time.ToNanoseconds() - a.capture_time.ToNanoseconds()
    # More pixels, in a file that is later and yet smaller, came of enlarging.
    enlarged = pixels * older < 0 and pixels * (a.file.size - b.file.size) < 0
    # An edit that was saved at a high quality is large too, but has gained nothing by it.
    larger = (a.file.size > _CLEARLY_LARGER * b.file.size) - (b.file.size > _CLEARLY_LARGER * a.file.size)
    reasons = (
        likeness.more_scene,
        likeness.more_colour,
        -pixels if enlarged else pixels,
        0 if likeness.is_edited else larger,
        older,
        b.file.modified_ns - a.file.modified_ns,
        larger,
        len(b.name) - len(a.name),  # "beach (copy).jpg" came after "beach.jpg"
    )
    return next((reason > 0 for reason in reasons if reason), (a.name, a.id) < (b.name, b.id))


def _corresponding(first: Item, second: Item) -> list[tuple[Image, Image]]:
    """Some pictures at the same place in both, from start to end. None unless they share most places."""
    a, b = (
        {
            round(image.clip_seconds, 1) if image.HasField("clip_seconds") else number: image
            for number, image in enumerate(item.pictures)
        }
        for item in (first, second)
    )
    shared = sorted(a.keys() & b.keys())
    if first.cover.HasField("clip_seconds"):
        if 2 * len(shared) <= max(len(a), len(b)):
            return []
        spread = np.linspace(0, len(shared) - 1, min(len(shared), _COMPARED_PICTURES))
        shared = [shared[round(place)] for place in spread]
    elif len(a) != len(b):
        return []
    return [(a[place], b[place]) for place in shared]


def _overlays(first: Record, second: Record) -> list[Array]:
    """The ways worth trying to lay `first` over `second`: by keypoints, and by their frames."""
    sizes = first[picture_size].astype(float), second[picture_size].astype(float)
    overlays = plain_overlays(*sizes)
    ((support, affine),) = align(first[landmarks], [second[landmarks]])
    if support >= _MIN_SUPPORT:
        in_pixels = affine * sizes[1].max() / (sizes[0].max(), sizes[0].max(), 1)
        overlays = np.concatenate([overlays, [np.vstack([in_pixels, (0, 0, 1)])]])
    agreement = rough_agreement(first[thumbnail].luma, second[thumbnail].luma, overlays, sizes)
    chosen = [int(agreement.argmax())]
    if support >= _MIN_SUPPORT:
        gap = np.abs(overlays[-1] - overlays[chosen[0]]) @ (*sizes[0], 1)
        if gap.max() > _SAME_OVERLAY * sizes[1].max():
            chosen.append(-1)
    return [overlays[row] for row in chosen if agreement[row] >= _MIN_ROUGH_AGREEMENT]

"""Gathering copies into groups, each around the copy that is best to keep.

Likely pairs are judged closest first. A group goes on as its best copy alone, so a still camera's frames make
the work smaller, and a slowly changing scene is not one group.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from edgewise.analysis.features.colour_layouts import thumbnail
from edgewise.analysis.features.keypoints import landmarks, picture_size
from edgewise.retrieval.duplicates.judging import BLANK_DEVIATION, Item, Judge, is_better
from edgewise.retrieval.method import ALMOST_ONE, Gallery
from edgewise.v1.image_pb2 import Image
from edgewise.vision.arrays import Array
from edgewise.vision.copies.candidates import alike_pairs, fingerprint, sharing_pairs, signature_quarters
from edgewise.vision.copies.comparison import Likeness

_FINGERPRINT_ROUNDS, _KEYPOINT_ROUNDS = 6, 2
#: How many of its closest an item is paired with in each round.
_NEIGHBOURS = 3
#: How many others an item's pixels may be found to differ from, before it stops looking.
_PATIENCE = 2
_RECORDS_AT_ONCE = 256
_SAME_BYTES = Likeness(1.0, 0, 0)


class Copy(NamedTuple):
    #: The picture, or one of the frames or pages.
    image: Image
    #: To the best copy of its group: 1 for the same bytes.
    similarity: float


def find_duplicates(
    images: Iterable[Image], gallery: Gallery, digests: Mapping[str, bytes]
) -> list[list[Copy]]:
    """The groups of two or more copies, by name. Each starts with the best to keep; the closest follow.

    `digests` are those of the videos and the files of pages, by their items' ids.
    """
    described = list(_described(images, gallery, digests))
    if not described:
        return []
    items, fingerprints, quarters = zip(*described, strict=True)
    groups, stacked = _Groups(items, Judge(gallery)), np.array(fingerprints)
    groups.merge(_same_bytes(items), Counter())
    random = np.random.default_rng(0)
    groups.search(lambda rows: alike_pairs(stacked[rows], _NEIGHBOURS, random), _FINGERPRINT_ROUNDS)
    groups.search(lambda rows: sharing_pairs([quarters[row] for row in rows]), _KEYPOINT_ROUNDS)
    found = (group for group in map(groups.copies_of, groups.members) if len(group) > 1)
    return sorted(found, key=lambda group: (group[0].image.name, group[0].image.id))


def _described(
    images: Iterable[Image], gallery: Gallery, digests: Mapping[str, bytes]
) -> Iterator[tuple[Item, Array, Array]]:
    """Each item that still exists, with what finds its likely copies."""
    by_item = defaultdict(list)
    for image in images:
        by_item[image.id if image.live else image.item_id].append(image)
    every = [sorted(pictures, key=attrgetter("clip_seconds", "page")) for pictures in by_item.values()]
    every.sort(key=lambda pictures: (pictures[0].name, pictures[0].id))
    for start in range(0, len(every), _RECORDS_AT_ONCE):
        batch = [
            Item(pictures, _cover(pictures, gallery), _digest(pictures[0], digests))
            for pictures in every[start : start + _RECORDS_AT_ONCE]
        ]
        records = gallery.records([item.cover.key for item in batch])
        for item in batch:
            if record := records.get(item.cover.key):
                own = fingerprint(record[thumbnail].luma, record[picture_size])
                yield item, own, signature_quarters(record[landmarks].signatures)


def _digest(image: Image, digests: Mapping[str, bytes]) -> bytes:
    """A frame's or a page's own says nothing of the rest of its file."""
    return digests.get(image.item_id, b"") if image.page or image.HasField("clip_seconds") else image.digest


def _cover(pictures: list[Image], gallery: Gallery) -> Image:
    """The first picture that shows something: many videos start in black."""
    for image in pictures[:-1]:
        record = gallery.records([image.key]).get(image.key)
        if record and record[thumbnail].luma.std() >= BLANK_DEVIATION:
            return image
    return pictures[-1]


def _same_bytes(items: Iterable[Item]) -> Iterator[tuple[int, int]]:
    first_with: dict[bytes, int] = {}
    for row, item in enumerate(items):
        if item.digest:
            yield first_with.setdefault(item.digest, row), row


class _Groups:
    def __init__(self, items: tuple[Item, ...], judge: Judge) -> None:
        self._items, self._judge = items, judge
        #: The rows of each group, by the row of its best copy, the leader.
        self.members = {row: [row] for row in range(len(items))}
        self._joined: dict[int, int] = {}
        self._verdicts: dict[tuple[int, int], Likeness | None] = {}

    def search(self, find_pairs: Callable[[Array], tuple[Array, Array]], rounds: int) -> None:
        """`find_pairs` gives likely pairs among some rows, by their places in those, and their closeness."""
        refusals: Counter[int] = Counter()
        for _ in range(rounds):
            leaders = np.array(list(self.members))
            pairs, closeness = find_pairs(leaders)
            self.merge(leaders[pairs[np.argsort(-closeness, kind="stable")]].tolist(), refusals)

    def merge(self, pairs: Iterable[Iterable[int]], refusals: Counter[int]) -> None:
        """Judge each item with its likely copy, unless `refusals` says that it has tried enough."""
        for pair in pairs:
            seeker, other = map(self._leader, pair)
            if seeker == other or refusals[seeker] >= _PATIENCE:
                continue
            a, b = sorted((seeker, other))
            compared = self._judge.comparisons
            if likeness := self._likeness(a, b):
                kept, other = (a, b) if is_better(self._items[a], self._items[b], likeness) else (b, a)
                self._joined[other] = kept
                self.members[kept] += self.members.pop(other)
            elif self._judge.comparisons > compared:
                refusals[seeker] += 1

    def copies_of(self, leader: int) -> list[Copy]:
        """The leader, and the members that are copies of it itself: a copy of a copy need not be."""
        copies = [
            Copy(self._items[row].cover, 1.0 if likeness is _SAME_BYTES else ALMOST_ONE * likeness.similarity)
            for row in sorted(self.members[leader])
            if row != leader and (likeness := self._likeness(*sorted((leader, row))))
        ]
        return [Copy(self._items[leader].cover, 1.0), *sorted(copies, key=lambda copy: -copy.similarity)]

    def _likeness(self, a: int, b: int) -> Likeness | None:
        if (a, b) not in self._verdicts:
            first, second = self._items[a], self._items[b]
            same = first.digest and first.digest == second.digest
            self._verdicts[a, b] = _SAME_BYTES if same else self._judge.likeness(first, second)
        return self._verdicts[a, b]

    def _leader(self, row: int) -> int:
        while row in self._joined:
            row = self._joined[row]
        return row

"""Groups of copies: pictures that differ only by size, compression or a light crop.

Each round splits the pictures at random into small buckets of similar fingerprints, and checks each against
its closest few there. A group goes on as one picture, so a still camera's frames make the work smaller.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from edgewise.analysis.feature import Record
from edgewise.analysis.features.colour_layouts import thumbnail
from edgewise.analysis.features.keypoints import landmarks, picture_size
from edgewise.retrieval.method import Gallery
from edgewise.vision.arrays import Array
from edgewise.vision.keypoints.geometry import align
from edgewise.vision.thumbnails.copies import difference, fingerprint

_ROUNDS = 12
_BUCKET = 512
_MIN_COSINE = 0.92
_MAX_DIFFERENCE = 0.42
_TEXTURED = 60  # keypoints
_MIN_SHARED_KEYPOINTS = 0.1
#: How many others a picture may be found to differ from, before it stops looking.
_PATIENCE = 4


def find_duplicates(ids: Sequence[str], gallery: Gallery) -> list[list[str]]:
    """The groups of two or more copies among `ids`: largest group first, and in each the largest picture."""
    ids, fingerprints = _read_fingerprints(sorted(set(ids)), gallery)
    search = _Search(ids, fingerprints, gallery)
    random = np.random.default_rng(0)
    for _ in range(_ROUNDS):
        for bucket in _buckets(np.array(list(search.groups), np.intp), fingerprints, random):
            search.merge_within(bucket)
    groups = [[ids[row] for row in sorted(rows)] for rows in search.groups.values() if len(rows) > 1]
    return sorted(groups, key=lambda group: (-len(group), group))


def is_copy(a: Record, b: Record) -> bool:
    if difference(a[thumbnail], b[thumbnail]) > _MAX_DIFFERENCE:
        return False
    # Two pages of text have the same thumbnail, but not the same keypoints.
    fewer = min(len(a[landmarks].places), len(b[landmarks].places))
    return fewer < _TEXTURED or align(a[landmarks], b[landmarks]).support >= _MIN_SHARED_KEYPOINTS * fewer


def _read_fingerprints(ids: list[str], gallery: Gallery) -> tuple[list[str], Array]:
    """The ids that still exist, largest picture first, and their fingerprints."""
    found = [
        (int(record[picture_size].prod()), id, fingerprint(record[thumbnail]))
        for start in range(0, len(ids), _BUCKET)
        for id, record in gallery.records(ids[start : start + _BUCKET]).items()
    ]
    found.sort(key=lambda entry: -entry[0])
    return [id for _, id, _ in found], np.array([vector for _, _, vector in found])


def _buckets(rows: Array, fingerprints: Array, random: np.random.Generator) -> Iterator[Array]:
    """A random projection tree: halve `rows` along the line between two of them, again and again."""
    if len(rows) > _BUCKET:
        first, second = fingerprints[random.choice(rows, 2, replace=False)]
        order = np.argsort(fingerprints[rows] @ (first - second), kind="stable")
        for half in np.array_split(rows[order], 2):
            yield from _buckets(half, fingerprints, random)
    elif len(rows) > 1:
        yield rows


class _Search:
    """Groups merge only when their leaders are copies, so a slowly changing scene is not one group."""

    def __init__(self, ids: list[str], fingerprints: Array, gallery: Gallery) -> None:
        self._ids, self._fingerprints, self._gallery = ids, fingerprints, gallery
        #: The rows of each group, by its leader. The larger group's leader stays, as the more typical.
        self.groups = {row: [row] for row in range(len(ids))}
        self._refused: dict[int, set[int]] = {}

    def merge_within(self, bucket: Array) -> None:
        pairs = self._closest_pairs(bucket)
        records = self._gallery.records(
            [self._ids[row] for row in sorted({row for pair in pairs for row in pair})]
        )
        joined: dict[int, int] = {}
        for pair in pairs:
            a, b = sorted((_leader(row, joined) for row in pair), key=lambda row: -len(self.groups[row]))
            first, second = records.get(self._ids[a]), records.get(self._ids[b])
            if a == b or b in self._refused.get(a, ()) or first is None or second is None:
                continue
            if is_copy(first, second):
                joined[b] = a
                self.groups[a] += self.groups.pop(b)
                self._refused.pop(a, None)
            else:
                self._refused.setdefault(a, set()).add(b)
                self._refused.setdefault(b, set()).add(a)

    def _closest_pairs(self, bucket: Array) -> list[tuple[int, int]]:
        """Each leader with the closest that it has not been checked against; closest pairs first."""
        cosines = self._fingerprints[bucket] @ self._fingerprints[bucket].T
        np.fill_diagonal(cosines, -1)
        place_of = {row: place for place, row in enumerate(bucket.tolist())}
        for row, place in place_of.items():
            refused = self._refused.get(row, ())
            if len(refused) >= _PATIENCE:
                cosines[place] = -1
            elif refused:
                cosines[place, [place_of[other] for other in refused if other in place_of]] = -1
        best = cosines.max(axis=1)
        order = np.argsort(-best, kind="stable")[: np.count_nonzero(best >= _MIN_COSINE)]
        return list(zip(bucket[order].tolist(), bucket[cosines[order].argmax(axis=1)].tolist(), strict=True))


def _leader(row: int, joined: dict[int, int]) -> int:
    while row in joined:
        row = joined[row]
    return row

"""From the pixels that differ to blobs, each of which is as nearly one thing as its outline can tell."""

from typing import NamedTuple

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel
from edgewise.vision.tracking.background import DIFFERENT, SHADE
from edgewise.vision.tracking.boxes import Window, union_of

#: Smaller specks are noise, in pixels.
LEAST_AREA = 24
_GAPS = np.ones((5, 3), np.uint8)
_HOLES = np.ones((11, 11), np.uint8)
_WISP = 0.1  # of a blob's greatest thickness

# Things that stand side by side are cut apart where the outline has a waist, or a notch between two tops.
_WAIST = 0.6  # of the lesser thing's thickness
_NOTCH = 0.09  # of the blob's height
_UPRIGHT = 1.7  # the least height of each, in widths: a car with a roof rack is not two things
_SLIMMEST = 6.0  # and the most: nor is an arm
_FLAT = 0.9  # the least width, in heights, of things in a column
_COLUMN = 1.3  # and the least height of the column, in widths
_LEAST_HEIGHT = 0.45  # of the blob's

#: Fragments above one another are one thing when the gap is less than this share of their joint height.
_FRAGMENT_GAP = 0.2
_ALIGNED = 0.6  # and this share of the narrower lies above or below the other
_MOST_FRAGMENTS = 200
#: A loose piece with less than this share of a blob's area is no thing of its own.
_SCRAP = 0.15


class Blob(NamedTuple):
    window: Window
    #: uint8, over the window.
    mask: Array
    area: int

    @property
    def box(self) -> Array:
        rows, columns = self.window
        return np.array([columns.start, rows.start, columns.stop, rows.stop], float)


def blob_in(mask: Array, left: int = 0, top: int = 0) -> Blob:
    """All that is set in a mask whose corner lies at `left`, `top`."""
    x, y, width, height = cv2.boundingRect(mask)
    window = np.s_[top + y : top + y + height, left + x : left + x + width]
    return Blob(window, mask[y : y + height, x : x + width], cv2.countNonZero(mask))


def trimmed(blob: Blob) -> Blob:
    """Without the wisps at its edges, such as a tape that it passes or the streak of its shadow."""
    left, top, right, bottom = _core(np.ascontiguousarray(blob.mask))
    rows, columns = blob.window
    core = blob_in(blob.mask[top:bottom, left:right], columns.start + left, rows.start + top)
    return core if core.area else blob


def joined(blobs: list[Blob]) -> Blob:
    if len(blobs) == 1:
        return blobs[0]
    left, top, right, bottom = union_of(*(blob.box for blob in blobs)).astype(int).tolist()
    mask = np.zeros((bottom - top, right - left), np.uint8)
    for (rows, columns), own, _ in blobs:
        mask[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left] |= own
    return blob_in(mask, left, top)


def foreground(classes: Array) -> Array:
    """A uint8 mask without specks and gaps. Shade counts only where it lies inside something."""
    mask = cv2.medianBlur((classes == DIFFERENT).view(np.uint8), 3)
    x, y, width, height = cv2.boundingRect(mask)
    if width:
        reach = len(_HOLES)
        window = np.s_[max(y - reach, 0) : y + height + reach, max(x - reach, 0) : x + width + reach]
        inside = cv2.morphologyEx(mask[window], cv2.MORPH_CLOSE, _HOLES) & (classes[window] == SHADE)
        mask[window] = cv2.morphologyEx(mask[window] | inside, cv2.MORPH_CLOSE, _GAPS)
    return np.asarray(mask)


def components(mask: Array, left: int = 0, top: int = 0) -> list[Blob]:
    blobs = []
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if width * height >= LEAST_AREA:
            own = np.zeros((height, width), np.uint8)
            cv2.drawContours(own, [outline], 0, 1, cv2.FILLED, offset=(-x, -y))
            blobs.append(blob_in(own & mask[y : y + height, x : x + width], left + x, top + y))
    return [blob for blob in blobs if blob.area >= LEAST_AREA]


def things_in(blob: Blob) -> list[Blob]:
    """The separate things that a blob looks like, which may be just itself."""
    pieces = components(blob.mask, blob.window[1].start, blob.window[0].start)
    apart = [piece for piece in stacked(pieces) if piece.area > _SCRAP * max(each.area for each in pieces)]
    return [part for piece in (apart if len(apart) > 1 else [blob]) for part in cut_apart(piece)]


def cut_apart(blob: Blob) -> list[Blob]:
    """Cuts between upright things side by side, such as people, or flat ones in a column, such as cars."""
    parts = _side_by_side(blob, _UPRIGHT, _NOTCH)
    if len(parts) == 1 and len(blob.mask) > _COLUMN * blob.mask.shape[1]:
        parts = [_transposed(part) for part in _side_by_side(_transposed(blob), _FLAT, 1.0)]
    return parts


def _transposed(blob: Blob) -> Blob:
    return Blob((blob.window[1], blob.window[0]), blob.mask.T, blob.area)


def _side_by_side(blob: Blob, slimness: float, notch: float) -> list[Blob]:
    height, width = blob.mask.shape
    if width / height < 2 / _SLIMMEST or blob.area < 8 * LEAST_AREA:
        return [blob]
    mask, (rows, columns) = np.ascontiguousarray(blob.mask), blob.window
    column = _deepest_valley(mask, notch)
    if not column:
        return [blob]
    halves = (
        blob_in(mask[:, :column], columns.start, rows.start),
        blob_in(mask[:, column:], columns.start + column, rows.start),
    )
    if min(len(half.mask) for half in halves) < _LEAST_HEIGHT * height:
        return [blob]
    parts = [part for half in halves for part in _side_by_side(half, slimness, notch)]
    slim = [len(part.mask) / part.mask.shape[1] >= slimness for part in parts]
    return parts if 2 * sum(slim) > len(parts) and slim[np.argmax([part.area for part in parts])] else [blob]


def stacked(blobs: list[Blob]) -> list[Blob]:
    """Joins the fragments of things that match the background in places."""
    groups: list[list[Blob]] = []
    for blob in sorted(blobs, key=lambda blob: -blob.area)[:_MOST_FRAGMENTS]:
        group = next((group for group in groups if any(are_fragments(other, blob) for other in group)), None)
        if group is None:
            groups.append(group := [])
        group.append(blob)
    return [joined(group) for group in groups]


def are_fragments(larger: Blob, smaller: Blob) -> bool:
    """Whether one lies above the other as a coat does above trousers, and not as a car follows another."""
    rows, columns = zip(larger.window, smaller.window, strict=True)
    (height, down), (width, across) = _span_and_gap(*rows), _span_and_gap(*columns)
    shapes = larger.mask.shape, smaller.mask.shape
    if -across < _ALIGNED * min(shapes[0][1], shapes[1][1]) or down > _FRAGMENT_GAP * height:
        return False
    flat = all(wide > _FLAT * high and wide > width / 3 for high, wide in shapes)
    return not (
        flat and height > _COLUMN * max(shapes[0][1], shapes[1][1]) and smaller.area > _SCRAP * larger.area
    )


def _span_and_gap(first: slice, second: slice) -> tuple[int, int]:
    """The gap is negative where they overlap."""
    starts, stops = (first.start, second.start), (first.stop, second.stop)
    return max(stops) - min(starts), max(starts) - min(stops)


@kernel
def _core(mask: Array) -> tuple[int, int, int, int]:
    heights, widths = mask.sum(axis=0), mask.sum(axis=1)
    columns, rows = (
        np.flatnonzero(heights >= _WISP * heights.max()),
        np.flatnonzero(widths >= _WISP * widths.max()),
    )
    return columns[0], rows[0], columns[-1] + 1, rows[-1] + 1


@kernel
def _deepest_valley(mask: Array, least_notch: float) -> int:
    """The column of the most marked waist or notch, or 0."""
    height, width = mask.shape
    thickness, rise = np.zeros(width), np.zeros(width)
    for y in range(height - 1, -1, -1):
        for x in range(width):
            if mask[y, x]:
                thickness[x] += 1
                rise[x] = height - y
    best, deepest, margin = 0, 1.0, max(2, int(height / _SLIMMEST))
    for x in range(margin, width - margin):
        sides = min(thickness[:x].max(), thickness[x + 1 :].max())
        waist = (1 - thickness[x] / max(sides, 1)) / (1 - _WAIST)
        notch = (min(rise[:x].max(), rise[x + 1 :].max()) - rise[x]) / (least_notch * height)
        depth = max(waist, 0) + min(notch, 2.0)
        if max(waist, notch) > 1 and sides > 0.35 * height and depth > deepest:
            best, deepest = x, depth
    return best

"""Objects as closed outlines, found by crawling edges (Grycuk, Wojciechowski, Wei and Siwocha 2020)."""

from typing import NamedTuple

import cv2
import numpy as np

from edgewise.vision.arrays import Array, checked_rgb
from edgewise.vision.compiled import kernel
from edgewise.vision.vectors import unit

MAX_OBJECTS = 4
#: The border's angles at a pixel: 45, 90, ..., 315 degrees, where 180 is straight on.
ANGLES = 7
_SIDE = 224
_CANNY_THRESHOLDS = 60, 150
_MAX_GAP = 9
_WEBS_TRIED = 8
_SMALLEST_AREA = 0.01
_ANGLE_WEIGHT = 0.6
# A pixel's neighbours, clockwise from the left one.
_DX = np.array([-1, -1, 0, 1, 1, 1, 0, -1])
_DY = np.array([0, -1, -1, -1, 0, 1, 1, 1])
_SQUARE = np.ones((3, 3), np.uint8)


class CrawledObjects(NamedTuple):
    """Largest first."""

    #: uint8, at the crawler's reduced size. Bit k is set inside object k; objects may lie within others.
    masks: Array
    #: float32, objects x ANGLES: how many border pixels have each angle.
    angles: Array

    def mask(self, number: int) -> Array:
        return self.masks >> number & 1

    def boxes(self) -> Array:
        """x, y, width and height, as fractions of the picture's sides."""
        boxes = [cv2.boundingRect(self.mask(number)) for number in range(len(self.angles))]
        return np.asarray(np.reshape(boxes, (-1, 4)) / np.tile(self.masks.shape[::-1], 2))


def crawl_objects(rgb: Array) -> CrawledObjects:
    """The largest closed objects of `rgb`. Where no outline closes, the whole picture is the one object."""
    webs, angles, bounds = crawl(link_edges(canny_edges(rgb)))
    masks = _enclosed_areas(webs, bounds)
    borders = [mask > cv2.erode(mask, _SQUARE, iterations=2) for mask in masks]
    if not masks:
        masks, borders = [np.ones(webs.shape, np.uint8)], [webs > 0]
    histograms = [np.bincount(angles[border], minlength=ANGLES + 1)[1:] for border in borders]
    planes = np.bitwise_or.reduce([mask << number for number, mask in enumerate(masks)])
    return CrawledObjects(planes, np.array(histograms, np.float32))


def object_histograms(objects: CrawledObjects, positions: Array, words: Array, word_count: int) -> Array:
    """Each object's angle histogram, followed by the histogram of the keypoints inside it.

    `positions` are the keypoints' x and y as fractions of the picture's sides. The result holds the roots
    of the counts, in rows of unit length.
    """
    size = np.array(objects.masks.shape[::-1])
    x, y = np.minimum(positions * size, size - 1).astype(np.intp).T
    owners = objects.masks[y, x]
    counts = [
        np.bincount(words[owners >> k & 1 > 0], minlength=word_count) for k in range(len(objects.angles))
    ]
    return unit(np.hstack([_ANGLE_WEIGHT * unit(np.sqrt(objects.angles)), unit(np.sqrt(counts))]))


def canny_edges(rgb: Array) -> Array:
    """A boolean edge map, at most 224 pixels long, whose outermost pixels are clear."""
    rgb = checked_rgb(rgb)
    while max(rgb.shape) >= 1.4 * _SIDE:
        rgb = cv2.pyrDown(rgb)
    scale = min(_SIDE / max(rgb.shape[:2]), 1)
    size = [max(round(side * scale), 1) for side in rgb.shape[1::-1]]
    smooth = cv2.GaussianBlur(cv2.resize(rgb, size), (5, 5), 1.0)
    edges = cv2.Canny(smooth, *_CANNY_THRESHOLDS, L2gradient=True) > 0
    edges[[0, -1]] = edges[:, [0, -1]] = False
    return edges


@kernel
def link_edges(edges: Array) -> Array:
    """Bridge the gap from each loose end to the nearest edge pixel that lies ahead of it."""
    height, width = edges.shape
    linked = edges.copy()
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            if not edges[y, x]:
                continue
            neighbours, ahead_x, ahead_y = 0, 0, 0
            for way in range(8):
                if edges[y + _DY[way], x + _DX[way]]:
                    neighbours, ahead_x, ahead_y = neighbours + 1, ahead_x - _DX[way], ahead_y - _DY[way]
            # A loose end has one neighbour, or two that touch each other.
            if not (neighbours == 1 or (neighbours == 2 and ahead_x**2 + ahead_y**2 == 5)):
                continue
            nearest, gap_x, gap_y = _MAX_GAP**2 + 1, 0, 0
            for dy in range(max(-_MAX_GAP, -y), min(_MAX_GAP + 1, height - y)):
                for dx in range(max(-_MAX_GAP, -x), min(_MAX_GAP + 1, width - x)):
                    if edges[y + dy, x + dx] and dx * ahead_x + dy * ahead_y > 0 and dx**2 + dy**2 < nearest:
                        nearest, gap_x, gap_y = dx**2 + dy**2, dx, dy
            steps = max(abs(gap_x), abs(gap_y))
            for step in range(1, steps):
                linked[y + round(gap_y * step / steps), x + round(gap_x * step / steps)] = True
    return linked


@kernel
def crawl(edges: Array) -> tuple[Array, Array, Array]:
    """Walk every web of connected edge pixels, from the top left. The outermost pixels must be clear.

    Returns each pixel's web (from 1), the border's angle at each pixel (in units of 45 degrees, or 0 at
    an end), and each web's left, top, right and bottom.
    """
    height, width = edges.shape
    webs, angles = np.zeros((height, width), np.int32), np.zeros((height, width), np.uint8)
    branches = np.empty((height * width, 2), np.int32)
    bounds = np.empty((height * width // 4 + 1, 4), np.int32)
    web = 0
    for top in range(1, height - 1):
        for start in range(1, width - 1):
            if not edges[top, start] or webs[top, start]:
                continue
            web += 1
            x, y, to_previous, stacked = start, top, -1, 0
            left, right, bottom = x, x, y
            while True:
                webs[y, x] = web
                left, right, bottom = min(left, x), max(right, x), max(bottom, y)
                to_next, choices = -1, 0
                for way in range(7, -1, -1):
                    if edges[y + _DY[way], x + _DX[way]] and not webs[y + _DY[way], x + _DX[way]]:
                        to_next, choices = way, choices + 1
                if choices > 1:
                    branches[stacked, 0], branches[stacked, 1], stacked = x, y, stacked + 1
                if choices:
                    if to_previous >= 0:
                        angles[y, x] = (to_next - to_previous) % 8
                    x, y, to_previous = x + _DX[to_next], y + _DY[to_next], (to_next + 4) % 8
                elif stacked:
                    stacked -= 1
                    x, y, to_previous = branches[stacked, 0], branches[stacked, 1], -1
                else:
                    break
            bounds[web - 1, 0], bounds[web - 1, 1] = left, top
            bounds[web - 1, 2], bounds[web - 1, 3] = right, bottom
    return webs, angles, bounds[:web]


def _enclosed_areas(webs: Array, bounds: Array) -> list[Array]:
    """Masks of the largest areas that the widest webs enclose, without the webs' loose threads."""
    spans = np.prod(bounds[:, 2:] - bounds[:, :2], axis=1)
    outlines = []
    for web in np.argsort(-spans, kind="stable")[:_WEBS_TRIED].tolist():
        if spans[web] >= _SMALLEST_AREA * webs.size:
            filled = _filled(outlines_of((webs == web + 1).view(np.uint8)), webs.shape)
            outlines += outlines_of(cv2.morphologyEx(filled, cv2.MORPH_OPEN, _SQUARE, iterations=2))
    largest = sorted(outlines, key=cv2.contourArea, reverse=True)[:MAX_OBJECTS]
    return [
        _filled([one], webs.shape) for one in largest if cv2.contourArea(one) >= _SMALLEST_AREA * webs.size
    ]


def outlines_of(mask: Array) -> list[Array]:
    return list(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])


def _filled(outlines: list[Array], shape: tuple[int, ...]) -> Array:
    return cv2.drawContours(np.zeros(shape, np.uint8), outlines, -1, 1, cv2.FILLED)

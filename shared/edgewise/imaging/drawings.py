"""Drawings as queries: whatever form one arrives in, it leaves as black ink on white."""

import json
import re
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from edgewise.errors import InvalidInputError, LimitError
from edgewise.imaging.decode import decode, from_array
from edgewise.imaging.formats import picture_format
from edgewise.imaging.ink import find_ink
from edgewise.imaging.palette import label_colours
from edgewise.imaging.svg import is_svg, render_svg
from edgewise.imaging.svg_strokes import svg_strokes
from edgewise.imaging.working import WORKING_SIDE, shrink
from edgewise.vision.arrays import Array
from edgewise.vision.grouping.strokes import checked_strokes, join_strokes

MAX_JSON_BYTES = 20_000_000
#: Larger than the working image, so that a fine line or a small drawing on a large sheet survives.
_READING_SIDE = 1024
_MARGIN = 1 / 16
_SMALLEST_DRAWING = 6  # pixels across. Anything less is a speck


def read_drawing(source: bytes | Array | Sequence[ArrayLike]) -> Array:
    """The drawing as RGB: black ink on white, cropped to the ink with a margin, at most the working size.

    Args:
        source: a file's bytes (SVG, JSON strokes or any picture), pixels as `decode.from_array` takes them,
            or strokes, each N x 2. Ink of any colour may lie on a plain, shaded or transparent background.
    """
    if isinstance(source, bytes):
        if is_stroke_file(source):
            return read_drawing(_json_strokes(source))
        picture = render_svg(source, WORKING_SIDE) if is_svg(source) else source
        ink = find_ink(decode(picture, _READING_SIDE, keep_alpha=True).pixels)
    elif isinstance(source, np.ndarray) and source.shape[2:] != (2,):
        ink = find_ink(from_array(source, _READING_SIDE, keep_alpha=True).pixels)
    else:
        ink = draw_strokes(list(source))[..., 0] < 128

    x, y, width, height = cv2.boundingRect(ink.view(np.uint8))
    if max(width, height) < _SMALLEST_DRAWING:
        raise InvalidInputError("the drawing is blank: there is no line or shape in it to search for")
    framed = np.pad(ink[y : y + height, x : x + width], round(_MARGIN * max(width, height)))
    return cv2.cvtColor(
        shrink(np.where(framed, np.uint8(0), np.uint8(255)), WORKING_SIDE), cv2.COLOR_GRAY2RGB
    )


def read_strokes(data: bytes) -> list[Array] | None:
    """The strokes (each N x 2) of an SVG or a JSON file, or None for any other file.

    JSON holds a list of strokes, alone or under "strokes", each a list of `[x, y]` or of `{"x", "y"}`.
    Under "drawing", strokes are `[xs, ys, ...]`, as in Quick, Draw!.
    """
    if is_svg(data):
        with np.errstate(all="ignore"):  # the check names coordinates that overflowed
            return checked_strokes(svg_strokes(data))
    return _json_strokes(data) if is_stroke_file(data) else None


def draw_strokes(strokes: Sequence[ArrayLike], labels: Array | None = None) -> Array:
    """The strokes on white, as RGB of the working size: black, or coloured by their `labels`."""
    points, starts = join_strokes(checked_strokes(strokes))
    points = WORKING_SIDE * (_MARGIN + points * (1 - 2 * _MARGIN))
    width, height = np.round(points.max(axis=0, initial=0) + WORKING_SIDE * _MARGIN).astype(int)
    canvas = np.full((height, width, 3), 255, np.uint8)
    colours = np.zeros((len(strokes), 3)) if labels is None else label_colours(labels)
    sixteenths = np.round(16 * points).astype(np.int32)
    for start, stop, colour in zip(starts[:-1], starts[1:], colours.tolist(), strict=True):
        line = sixteenths[np.r_[start, start:stop]]  # the repeated point makes a dot of a single one
        cv2.polylines(canvas, [line], False, colour, 3, cv2.LINE_AA, shift=4)
    return canvas


def is_stroke_file(data: bytes) -> bool:
    return bool(
        re.match(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*[\[{]", data) and not picture_format(data)
    )


def _json_strokes(data: bytes) -> list[Array]:
    if len(data) > MAX_JSON_BYTES:
        raise LimitError(f"the stroke file has {len(data):,} bytes, and the limit is {MAX_JSON_BYTES:,}")
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"the stroke file is not valid JSON: {error}") from None
    match content:
        case {"drawing": [*strokes]}:
            return checked_strokes(_from_columns(stroke) for stroke in strokes)
        case {"strokes": [*strokes]} | [*strokes]:
            return checked_strokes(_from_points(stroke) for stroke in strokes)
    raise InvalidInputError('a stroke file holds a list of strokes, alone or under "strokes" or "drawing"')


def _from_columns(stroke: Any) -> Any:
    match stroke:
        case [[*xs], [*ys], *_] if len(xs) == len(ys):
            return list(zip(xs, ys, strict=True))
    raise InvalidInputError('each stroke of a "drawing" is [xs, ys], two lists of the same length')


def _from_points(stroke: Any) -> Any:
    if not isinstance(stroke, list):
        return stroke
    return [(point.get("x"), point.get("y")) if isinstance(point, dict) else point for point in stroke]

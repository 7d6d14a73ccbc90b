"""A drawn street as a still camera would see it, so that the demo has things to track."""

import io
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageDraw

WIDTH, HEIGHT = 640, 360
_RATE, _SECONDS = 10, 22
_DARK, _GLASS, _SKIN = "#23262b", "#9cc3dc", "#d9a57c"
_OFF_SCREEN = 70

Pen = ImageDraw.ImageDraw


def _car(pen: Pen, x: float, y: int, colour: str) -> None:
    pen.polygon([(x - 34, y - 26), (x - 22, y - 44), (x + 22, y - 44), (x + 34, y - 26)], colour)
    pen.polygon([(x - 28, y - 27), (x - 19, y - 40), (x + 19, y - 40), (x + 28, y - 27)], _GLASS)
    pen.line([(x, y - 41), (x, y - 26)], colour, 4)
    pen.rounded_rectangle((x - 56, y - 27, x + 56, y - 7), 7, colour)
    for axle in (x - 33, x + 33):
        pen.circle((axle, y - 8), 10, "#c9ccd1", _DARK, 5)


def _walker(pen: Pen, x: float, y: int, colour: str) -> None:
    stride = 10 * math.sin(x / 9)
    for swing in (stride, -stride):
        pen.line([(x, y - 32), (x + swing, y)], _DARK, 7)
        pen.line([(x, y - 54), (x - 1.2 * swing, y - 33)], colour, 5)
    pen.rounded_rectangle((x - 9, y - 59, x + 9, y - 28), 6, colour)
    pen.circle((x, y - 66), 8, _SKIN)


class _Passage(NamedTuple):
    draw: Callable[[Pen, float, int, str], None]
    colour: str
    y: int
    start: float
    seconds: float
    leftwards: bool = False


#: The red car and the walker in yellow come back, so there is something to find again.
_PASSAGES = [
    _Passage(_walker, "#f2b705", 205, 1, 9),
    _Passage(_walker, "#f2b705", 205, 12.5, 9, leftwards=True),
    _Passage(_car, "#c8281e", 278, 2, 4, leftwards=True),
    _Passage(_car, "#1f5fbf", 340, 7, 4),
    _Passage(_car, "#f4f4f0", 278, 11.5, 4, leftwards=True),
    _Passage(_car, "#c8281e", 340, 17, 4),
]


def write_street(path: Path) -> None:
    street = _street()
    data = io.BytesIO()  # an interrupted run must leave no half of a file
    with av.open(data, "w", "mp4") as clip:
        stream = clip.add_stream("libx264", _RATE, {"preset": "veryfast", "crf": "20"})
        stream.width, stream.height = WIDTH, HEIGHT
        for number in range(_RATE * _SECONDS):
            frame = av.VideoFrame.from_ndarray(np.asarray(_moment(street, number / _RATE)), "rgb24")
            clip.mux(stream.encode(frame))
        clip.mux(stream.encode())
    path.write_bytes(data.getvalue())


def _moment(street: Image.Image, seconds: float) -> Image.Image:
    picture = street.copy()
    for passage in _PASSAGES:
        if 0 <= (done := (seconds - passage.start) / passage.seconds) <= 1:
            along = (1 - done if passage.leftwards else done) * (WIDTH + 2 * _OFF_SCREEN) - _OFF_SCREEN
            passage.draw(ImageDraw.Draw(picture), along, passage.y, passage.colour)
    return picture


def _street() -> Image.Image:
    picture = Image.new("RGB", (WIDTH, HEIGHT), "#bcd9ee")
    pen = ImageDraw.Draw(picture)
    for top, colour in ((135, "#7fa566"), (180, "#b9b5ac"), (218, "#6c7076")):
        pen.rectangle((0, top, WIDTH, HEIGHT), colour)
    for x in range(10, WIDTH, 70):
        pen.rectangle((x, 286, x + 38, 289), "#e4e2d8")
    for x, wall in ((25, "#e3d2b4"), (240, "#b9c7c9"), (455, "#d5ab94")):
        pen.rectangle((x, 70, x + 130, 160), wall)
        pen.polygon([(x - 10, 70), (x + 65, 22), (x + 140, 70)], "#7a5548")
        pen.rectangle((x + 54, 112, x + 76, 160), "#6b7f72")
        for window in (x + 14, x + 90):
            pen.rectangle((window, 88, window + 26, 116), _GLASS, "white", 2)
        pen.rectangle((x + 166, 115, x + 174, 165), "#7a5548")
        pen.circle((x + 170, 98), 27, "#4f8050")
    return picture

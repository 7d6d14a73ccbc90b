"""Contact sheets: a query and its hits, or any set of pictures, as one picture."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw

from edgewise.vision.arrays import Array

_CARD_WIDTH, _PHOTO_HEIGHT, _CAPTION_HEIGHT = 280, 210, 40
#: No picture is shown larger.
PICTURE_SIDE = _CARD_WIDTH
_CARD_HEIGHT = _PHOTO_HEIGHT + _CAPTION_HEIGHT
_GAP, _MARGIN, _PADDING, _RADIUS, _TITLE_HEIGHT = 16, 28, 12, 10, 44
_PAGE, _CARD, _WELL = "#101318", "#222730", "#191d24"
_TEXT, _QUIET, _ACCENT = "#e9ecf1", "#8e97a6", "#ffc24b"
_FONT, _WEIGHT, _SMALL, _LARGE = cv2.FontFace("sans"), 400, 13, 21


@dataclass(frozen=True)
class Tile:
    """One picture on a sheet."""

    rgb: Array
    caption: str = ""
    score: float | None = None
    box: Sequence[float] | None = None
    """x, y, width, height, in the pixels of `size`."""
    size: tuple[int, int] | None = None
    """The width and height that `box` refers to, where `rgb` is a smaller copy of the original."""
    note: str = ""
    """A word or two, shown on the picture."""
    faded: bool = False
    """Whether it is drawn in quiet colours, as a mere look-alike is."""


def contact_sheet(query: Tile | None, hits: Sequence[Tile], *, title: str = "", columns: int = 5) -> Array:
    """Draw `query` in a column of its own and `hits` beside it, numbered row by row. Returns uint8 RGB."""
    columns = max(1, min(columns, len(hits)))
    rows = max(1, math.ceil(len(hits) / columns))
    left = _MARGIN + (_CARD_WIDTH + 2 * _GAP if query else 0)
    top = _MARGIN + (_TITLE_HEIGHT if title else 0)
    page = _page(left, top, rows, columns, title)
    if query:
        page.paste(_card(query, "Query", _ACCENT), (_MARGIN, top), _card_outline())
        page.paste(_CARD, (left - _GAP - 1, top, left - _GAP + 1, page.height - _MARGIN))
    for index, hit in enumerate(hits):
        _place(page, _card(hit, str(index + 1), _QUIET), left, top, *divmod(index, columns))
    if not hits:
        _write(page, "No matches", left + _GAP, top + _CARD_HEIGHT // 2, _QUIET, _LARGE)
    return np.array(page)


def group_sheet(groups: Sequence[Sequence[Tile]], *, title: str = "", columns: int = 6) -> Array:
    """Draw each group on a row of its own, with its number, going on under its second picture if need be."""
    columns = max(2, min(columns, max(map(len, groups), default=0)))
    cards, rows = [], 0
    for number, (first, *others) in enumerate(groups, 1):
        cards.append((_card(first, str(number), _ACCENT), rows, 0))
        for index, tile in enumerate(others):
            row, column = divmod(index, columns - 1)
            cards.append((_card(tile, str(number), _QUIET), rows + row, 1 + column))
        rows = cards[-1][1] + 1
    top = _MARGIN + (_TITLE_HEIGHT if title else 0)
    page = _page(_MARGIN, top, rows, columns, title)
    for card, row, column in cards:
        _place(page, card, _MARGIN, top, row, column)
    return np.array(page)


def _page(left: int, top: int, rows: int, columns: int, title: str) -> Image.Image:
    width = left + columns * (_CARD_WIDTH + _GAP) - _GAP + _MARGIN
    page = Image.new("RGB", (width, top + rows * (_CARD_HEIGHT + _GAP) - _GAP + _MARGIN), _PAGE)
    _write(page, _fitted(title, width - 2 * _MARGIN, _LARGE), _MARGIN, _MARGIN + _LARGE, _TEXT, _LARGE)
    return page


def _place(page: Image.Image, card: Image.Image, left: int, top: int, row: int, column: int) -> None:
    corner = left + column * (_CARD_WIDTH + _GAP), top + row * (_CARD_HEIGHT + _GAP)
    page.paste(card, corner, _card_outline())


def _card(tile: Tile, label: str, label_colour: str) -> Image.Image:
    card = Image.new("RGB", (_CARD_WIDTH, _CARD_HEIGHT), _WELL)
    photo = _photo(tile)
    card.paste(photo, ((_CARD_WIDTH - photo.width) // 2, (_PHOTO_HEIGHT - photo.height) // 2))
    card.paste(_CARD, (0, _PHOTO_HEIGHT, *card.size))
    baseline = _PHOTO_HEIGHT + _CAPTION_HEIGHT // 2 + 5
    score = "" if tile.score is None else f"{tile.score:.3f}"
    start, end = _PADDING + _length(label) + 8, _CARD_WIDTH - _PADDING - _length(score)
    _write(card, label, _PADDING, baseline, label_colour)
    _write(card, _fitted(tile.caption, end - start - 8), start, baseline, _TEXT)
    _write(card, score, end, baseline, _QUIET if tile.faded else _ACCENT)
    if tile.note:
        note = _fitted(tile.note, _CARD_WIDTH - 2 * _PADDING)
        card.paste(_CARD if tile.faded else _ACCENT, (0, 0, _length(note) + 2 * _PADDING, 2 * _SMALL))
        _write(card, note, _PADDING, _SMALL + 5, _TEXT if tile.faded else _PAGE)
    return card


def _photo(tile: Tile) -> Image.Image:
    """The picture at the size of its card, with all but its box dimmed."""
    photo = Image.fromarray(tile.rgb)
    width, height = tile.size or photo.size
    scale = min(_CARD_WIDTH / width, _PHOTO_HEIGHT / height)
    photo = photo.resize(
        (max(1, round(width * scale)), max(1, round(height * scale))), Image.Resampling.LANCZOS
    )
    if tile.box is None:
        return photo
    x, y, w, h = (round(value * scale) for value in tile.box)
    w, h = max(w, 1), max(h, 1)
    marked = photo.point(lambda level: level * 3 // 5)
    marked.paste(photo.crop((x, y, x + w, y + h)), (x, y))
    colour = _TEXT if tile.faded else _ACCENT
    ImageDraw.Draw(marked).rectangle((x, y, x + w - 1, y + h - 1), outline=colour, width=2 - tile.faded)
    return marked


def _write(image: Image.Image, text: str, x: int, baseline: int, colour: str, size: int = _SMALL) -> None:
    """In OpenCV's built-in font, which has more scripts than Pillow's. It draws "?" for a letter it lacks."""
    ink = np.zeros((2 * size, _length(text, size) + size), np.uint8)
    cv2.putText(ink, text, (0, 3 * size // 2), (255,), _FONT, size, _WEIGHT)
    image.paste(colour, (x, baseline - 3 * size // 2), Image.fromarray(ink))


def _length(text: str, size: int = _SMALL) -> int:
    return cv2.getTextSize((0, 0), text, (0, 0), _FONT, size, _WEIGHT)[2]


def _fitted(text: str, room: int, size: int = _SMALL) -> str:
    """`text` on one line of at most `room` pixels. The middle goes first: names differ at their ends."""
    text = "".join(letter if letter.isprintable() else "?" for letter in unicodedata.normalize("NFC", text))
    kept, line = min(len(text), room), text
    while kept > 0 and _length(line, size) > room:
        kept -= 1
        line = f"{text[: kept // 2]}…{text[len(text) - (kept + 1) // 2 :]}"
    return line


@cache
def _card_outline() -> Image.Image:
    """A card's rounded shape as a mask, drawn large and then reduced, for smooth corners."""
    mask = Image.new("L", (4 * _CARD_WIDTH, 4 * _CARD_HEIGHT))
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, mask.width - 1, mask.height - 1), 4 * _RADIUS, 255)
    return mask.reduce(4)

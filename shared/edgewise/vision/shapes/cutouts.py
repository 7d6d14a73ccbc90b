"""A drawing as a light cut-out on a grey card, which a network trained on photos reads as a solid thing."""

import cv2
import numpy as np

from edgewise.vision.arrays import Array, checked_rgb

_SIDE = 448
_CARD = 128
_FILL = 220
#: Gaps in an outline that are narrower than this do not let the card in.
_GAP = 21


def cut_out(drawing: Array) -> Array:
    """A square RGB picture of `drawing` (dark on white), with whatever its lines enclose filled in."""
    ink = _centred(255 - cv2.cvtColor(checked_rgb(drawing), cv2.COLOR_RGB2GRAY))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_GAP, _GAP))
    walls = np.pad(cv2.dilate((ink > 100).astype(np.uint8), disc), 1)
    cv2.floodFill(walls, None, (0, 0), (2,))
    enclosed = cv2.erode((walls[1:-1, 1:-1] != 2).astype(np.uint8), disc)
    paper = np.where(enclosed, np.uint8(_FILL), np.uint8(_CARD))
    return cv2.cvtColor(cv2.multiply(paper, 255 - ink, scale=1 / 255), cv2.COLOR_GRAY2RGB)


def on_square_paper(drawing: Array) -> Array:
    """A square RGB picture of `drawing` as it is, for a network that has seen drawings."""
    return cv2.cvtColor(
        255 - _centred(255 - cv2.cvtColor(checked_rgb(drawing), cv2.COLOR_RGB2GRAY)), cv2.COLOR_GRAY2RGB
    )


def _centred(ink: Array) -> Array:
    scale = _SIDE / max(ink.shape)
    height, width = (max(round(side * scale), 1) for side in ink.shape)
    resized = cv2.resize(
        ink, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    )
    return np.pad(resized, [(room // 2, room - room // 2) for room in (_SIDE - height, _SIDE - width)])

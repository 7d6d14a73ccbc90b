"""Tells the ink of a drawing from what it is drawn on."""

import cv2
import numpy as np

from edgewise.imaging.colour import onto
from edgewise.vision.arrays import Array

#: On paper, marks wider than this share of the picture are shadows, or the table around it.
_WIDEST_PEN = 1 / 16
#: In levels of 255: below this, a mark is compression noise or the grain of the paper.
_FAINTEST = 12
#: The background is plain if this share of the border is within so many levels of its median.
_PLAIN_SHARE, _PLAIN_LEVELS = 0.7, 3
#: A picture that is opaque over more than this share has no transparent background.
_OPAQUE_SHARE = 0.98
#: Ruled paper has lines of at least this share of its side, and this many sides' length of them in all.
_RULE_LENGTH, _RULED_SIDES = 0.6, 10
#: Marks over a larger share are not on paper, and would take long to search for lines.
_MOST_MARKED = 0.25
#: Hysteresis, in shares of the ink's full contrast: a mark spreads to the weak level, and needs the strong.
_WEAK, _STRONG = 0.25, 0.3


def find_ink(rgba: Array) -> Array:
    """Where the uint8 RGBA picture has ink, as booleans. There is none on a blank one."""
    if _ink_is_opacity(rgba):
        return _marks(np.ascontiguousarray(rgba[..., 3]), _FAINTEST)
    rgb = onto(rgba, "white")
    border = np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]])
    background = np.median(border, axis=0)
    if np.mean(np.abs(border - background).max(axis=1) <= _PLAIN_LEVELS) > _PLAIN_SHARE:
        return _marks(_strongest_channel(cv2.absdiff(rgb, np.append(background, 0))), _FAINTEST)
    return _ink_on_paper(rgb)


def _ink_is_opacity(rgba: Array) -> bool:
    """True for lines of any colours and for shapes of one colour. Other shapes have lines drawn on them."""
    alpha = rgba[..., 3]
    covered = (alpha > alpha.max() // 2).astype(np.uint8)
    if covered.mean() > _OPAQUE_SHARE:
        return False
    solid = cv2.morphologyEx(covered, cv2.MORPH_OPEN, _pen(rgba, _WIDEST_PEN / 2))
    if solid.sum() <= covered.sum() / 2:
        return True
    return bool(np.ptp(rgba[covered > 0][:, :3], axis=0).max() < 2 * _FAINTEST)


def _ink_on_paper(rgb: Array) -> Array:
    """Thin marks that stand out from an unevenly lit surface: pencil on paper, or chalk on a board."""
    rgb = cv2.GaussianBlur(rgb, (3, 3), 0)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    # Marks skew the difference from the local median to their side. Light ones are chalk, and are inverted.
    coarse = cv2.resize(grey, (160, 160), interpolation=cv2.INTER_AREA)
    offsets = coarse.astype(np.float32) - cv2.medianBlur(coarse, 15)
    if np.sum(np.clip(offsets, -40, 40) ** 3) > 0:
        rgb = 255 - rgb
    # Closing wipes out whatever is dark and thin, and keeps the edge of a shadow where it is.
    # The padding widens a sliver of table at the picture's edge into something that is not thin.
    pen = _pen(rgb, _WIDEST_PEN)
    pad = len(pen)
    padded = cv2.copyMakeBorder(rgb, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
    paper = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, pen)[pad:-pad, pad:-pad]
    # Pencil is fainter in the shade, but noise is not, so the gain is limited.
    light = np.maximum(paper, max(48, int(0.8 * np.median(paper[::8, ::8]))))
    depth = _strongest_channel(cv2.divide(paper - rgb, light, scale=255))
    # Sharpening and JPEG leave a dark fringe along the edge of the sheet.
    steps = cv2.morphologyEx(_strongest_channel(paper), cv2.MORPH_GRADIENT, np.ones((25, 25), np.uint8))
    depth = cv2.subtract(depth, steps // 5)
    grain = float(np.median(depth[::3, ::3]))
    depth = cv2.subtract(depth, np.full_like(depth, grain))
    depth = cv2.subtract(depth, np.full_like(depth, _ruling_depth(depth)))
    return _marks(depth, _FAINTEST + grain, speck=max(grey.shape) // 50)


def _ruling_depth(depth: Array) -> int:
    """How dark the lines of ruled or squared paper are, or 0. No hand draws so many long, straight lines."""
    marked = depth > _FAINTEST
    side = min(marked.shape)
    width = max(5, side // 100)
    ruled = np.zeros(marked.shape, np.uint8)
    if marked.mean() < _MOST_MARKED:
        lines = cv2.HoughLinesP(
            marked.view(np.uint8), 1, np.pi / 360, side // 4 + 1, None, _RULE_LENGTH * side, side / 30
        )
        if lines is not None:
            cv2.polylines(ruled, list(lines.reshape(-1, 2, 2)), False, 1, width)
    if ruled.sum() < _RULED_SIDES * side * width:
        return 0
    return int(np.percentile(depth[marked & (ruled > 0)], 85))


def _marks(contrast: Array, faintest: float, speck: int = 0) -> Array:
    """The connected marks in which more than `speck` pixels are distinct."""
    distinct = contrast[contrast > faintest]
    if not len(distinct):
        return np.zeros(contrast.shape, np.bool_)
    full = float(np.percentile(distinct, 90))
    marked = (contrast > max(0.6 * faintest, _WEAK * full)).astype(np.uint8)
    count, mark = cv2.connectedComponents(marked)
    keep = np.bincount(mark[contrast > max(faintest, _STRONG * full)], minlength=count) > speck
    keep[0] = False
    return keep.take(np.asarray(mark, np.int32))


def _strongest_channel(rgb: Array) -> Array:
    red, green, blue = cv2.split(rgb)
    return cv2.max(cv2.max(red, green), blue)


def _pen(pixels: Array, share: float) -> Array:
    side = max(5, int(share * max(pixels.shape[:2])) | 1)
    return np.ones((side, side), np.uint8)

"""Synthetic walkers in a textured yard, for tracking."""

import cv2
import numpy as np

RED, BLUE, GREEN = (
    ((200, 40, 40), (30, 30, 40)),
    ((40, 70, 200), (190, 180, 150)),
    ((40, 170, 60), (90, 50, 20)),
)


def yard(width=384, height=216, seed=0):
    random = np.random.default_rng(seed)
    coarse, fine = (
        cv2.resize(random.normal(0, spread, (height // side, width // side, depth)), (width, height))
        for spread, side, depth in ((12, 24, 3), (14, 4, 1))
    )
    return np.clip(130 + coarse + fine[..., None], 0, 255).astype(np.uint8)


def with_walker(rgb, x, y, clothes=RED, height=60):
    """A head, a coat and trousers, in a box two fifths as wide as it is high."""
    rgb, x, width = rgb.copy(), round(x), height * 2 // 5
    cv2.circle(rgb, (x + width // 2, y + height // 10), height // 10, (230, 180, 150), cv2.FILLED)
    cv2.rectangle(rgb, (x, y + height // 5), (x + width - 1, y + height * 3 // 5), clothes[0], cv2.FILLED)
    cv2.rectangle(rgb, (x + 3, y + height * 3 // 5), (x + width - 4, y + height - 1), clothes[1], cv2.FILLED)
    return rgb


def crossing(clothes=RED, y=100, step=12, scene=None):
    """Frames in which somebody walks in from the left and out at the right."""
    scene = yard() if scene is None else scene
    return [with_walker(scene, x, y, clothes) for x in range(-24 - 3 * step, scene.shape[1] + step, step)]


def noisy(frames, deviation=3, seed=0):
    noise = np.random.default_rng(seed).normal(0, deviation, (7, *frames[0].shape)).astype(np.int16)
    return [np.clip(rgb + noise[index % 7], 0, 255).astype(np.uint8) for index, rgb in enumerate(frames)]

"""SURF (Bay, Tuytelaars and Van Gool 2006), through mahotas."""

import numpy as np
from mahotas.features import surf

from edgewise.vision.arrays import Array


class Surf:
    """The Hessian's maxima in a uint8 grey picture, with the same members as `Sift`."""

    def __init__(self, grey: Array) -> None:
        self._integral = surf.integral(grey.astype(np.float64), in_place=True)
        self._maxima = surf.interest_points(self._integral, max_points=4096, is_integral=True)
        self.points = self._maxima[:, [1, 0, 2]].astype(np.float32)
        self.strengths = np.sqrt(self._maxima[:, 3])

    def describe(self, chosen: Array, every_angle: bool) -> tuple[Array, Array, Array]:
        """As `Sift.describe`, but SURF knows one angle for a point, and leaves out those near the border."""
        described = surf.descriptors(self._integral, self._maxima[chosen], is_integral=True)
        described = described[np.isfinite(described).all(axis=1)]
        row_at = {tuple(self._maxima[row, :3]): row for row in chosen}
        rows = np.array([row_at[tuple(place)] for place in described[:, :3]], np.intp)
        return rows, -described[:, 5].astype(np.float32), described[:, 6:].astype(np.float32)

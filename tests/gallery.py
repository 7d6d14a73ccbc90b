"""A gallery in memory, searched exactly, for trying a method without an index around it."""

import numpy as np

from edgewise.analysis.feature import Record


class ExactGallery:
    """Only `recorded` features are in its records, so a method that reads any other fails here too."""

    pairwise = False

    def __init__(self, frames, recorded):
        self.frames, self.ids = frames, list(frames)
        self._records = {key: frame.pack(recorded) for key, frame in frames.items()}
        self._stacked = {}

    def nearest(self, space, vector, limit):
        if not self.frames:
            return {}
        if space.kind == "sparse":
            scores = np.array([_sparse_dot(vector, frame[space.feature]) for frame in self.frames.values()])
        else:
            rows, starts = self._rows(space)
            scores = np.maximum.reduceat(np.vecdot(rows[:, None], vector), starts).sum(axis=1)
        best = np.argsort(-scores, kind="stable")[:limit]
        return {self.ids[n]: float(scores[n]) for n in best if scores[n] or space.kind != "sparse"}

    def records(self, ids, only=()):
        return {key: Record(self._records[key]) for key in ids}

    def working(self, ids):
        return {key: self.frames[key].jpeg for key in ids}

    def details(self, ids):
        return {key: self.frames[key] for key in ids}

    def of_kinds(self, *kinds):
        return self

    def _rows(self, space):
        if space not in self._stacked:
            each = [np.atleast_2d(frame[space.feature]).astype(np.float16) for frame in self.frames.values()]
            self._stacked[space] = (
                np.concatenate(each, dtype=np.float32),
                np.cumsum([0, *map(len, each[:-1])]),
            )
        return self._stacked[space]


def _sparse_dot(query, stored):
    _, here, there = np.intersect1d(query.indices, stored.indices, return_indices=True)
    return query.values[here] @ stored.values[there]

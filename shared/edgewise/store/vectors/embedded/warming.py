"""Loading or compiling the store's kernels. One that a query met first would hold it up for seconds."""

from typing import TypeVar

import numpy as np

from edgewise.analysis.family import Sparse
from edgewise.store.vectors.embedded.dense import Dense
from edgewise.store.vectors.embedded.postings import Postings
from edgewise.store.vectors.embedded.sign_codes import Probe, SignCodes

T = TypeVar("T", Dense, Postings, SignCodes)


def warm_up() -> None:
    alive, vectors = np.array([True, False]), np.eye(2, dtype=np.float32)
    dense = _as_stored(Dense.of(list(vectors), 2))
    dense.scores(vectors, np.flatnonzero(alive))
    _as_stored(SignCodes.of(dense)).estimates(Probe.of(vectors), dense.starts, alive)

    terms, weights = np.zeros(1, np.int64), np.ones(1, np.float32)
    words, payloads = (
        _as_stored(Postings.of([Sparse(terms, values)] * 2)) for values in (weights, weights.astype(float))
    )
    words.counts(words.spans(terms), alive)
    words.scores(words.spans(terms), weights, alive)
    payloads.rows_with(terms)
    for postings in (words, payloads):
        Postings.joined([(postings, alive)])


def _as_stored(arrays: T) -> T:
    """Read-only, which numba takes for another type."""
    return type(arrays)(*(np.ndarray(each.shape, each.dtype, each.tobytes()) for each in arrays))

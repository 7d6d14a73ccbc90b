import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edgewise.vision.nibbles import to_nibbles


@given(st.integers(0, 10_000), st.integers(0, 30))
def test_each_value_comes_back_within_half_a_step_of_its_own_column(seed, count):
    random = np.random.default_rng(seed)
    vectors = (random.normal(size=(count, 16)) * random.choice([0, 0.01, 1], 16)).astype(np.float32)
    nibbles = to_nibbles(vectors)
    assert nibbles.codes.nbytes == vectors.size // 2
    restored = np.column_stack([nibbles.dot(axis) for axis in np.eye(16, dtype=np.float32)])
    assert (np.abs(restored - vectors) <= np.abs(vectors).max(axis=0, initial=0) / 14.8 + 1e-4).all()

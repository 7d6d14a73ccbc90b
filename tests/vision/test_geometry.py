import cmath

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.vision.keypoints.geometry import Landmarks, align, mutual_matches, pack_places

seeds = st.integers(0, 2**32 - 1)


def random_places(random, count):
    return random.uniform([150, 150, 3, 0], [350, 350, 9, 2 * np.pi], (count, 4))


def random_signatures(random, count):
    return random.integers(0, 2**64, (2, count), np.uint64)


def literal_matches(query, other):
    bits = np.bitwise_count(query[:, :, None] ^ other[:, None]).sum(axis=0)
    claims = {}
    for j in range(other.shape[1]):
        i = bits[:, j].argmin()
        if bits[i, j] <= 38:
            claims.setdefault(i, []).append([bits[i, j], i, j])
    return sorted(min(rivals) for rivals in claims.values())


@given(seeds)
def test_matching_is_the_literal_one(seed):
    random = np.random.default_rng(seed)
    query = random_signatures(random, 37)
    flips = random_signatures(random, 50) & random_signatures(random, 50)
    other = np.ascontiguousarray(query[:, random.integers(0, 37, 50)] ^ flips)
    assert mutual_matches(query, other).tolist() == literal_matches(query, other)


@given(seeds, st.floats(0.5, 1.6), st.floats(-3.1, 3.1))
def test_the_map_is_found_among_wrong_matches(seed, scale, angle):
    random = np.random.default_rng(seed)
    places, bits = random_places(random, 60), random_signatures(random, 60)
    turn = cmath.rect(scale, angle)
    moved = turn * (places[:, :2] @ [1, 1j] - (250 + 250j)) + (260 + 240j)
    others = np.column_stack([moved.real, moved.imag, places[:, 2] * scale, places[:, 3] + angle])
    others[::2] = random_places(random, 30)
    query, other = (Landmarks(pack_places(each, 500), bits) for each in (places, others))
    (own_support, _), (support, affine) = align(query, [query, other])
    assert own_support == pytest.approx(60)
    assert 29 <= support <= 32
    assert affine[:, :2].ravel() == pytest.approx([turn.real, -turn.imag, turn.imag, turn.real], abs=0.05)
    assert affine @ [0.5, 0.5, 1] == pytest.approx([0.52, 0.48], abs=0.01)


def test_alike_keypoints_in_another_arrangement_have_little_support():
    random = np.random.default_rng(0)
    bits = random_signatures(random, 100)
    query, *others = (Landmarks(pack_places(random_places(random, 100), 500), bits) for _ in range(201))
    supports = [each.support for each in align(query, others)]
    assert np.percentile(supports, 90) <= 2 and max(supports) < 4


@pytest.mark.parametrize("counts", [(0, 0), (0, 5), (5, 0)])
def test_no_keypoints_no_support(counts):
    random = np.random.default_rng(0)
    a, b = (
        Landmarks(pack_places(random_places(random, n), 500), random_signatures(random, n)) for n in counts
    )
    assert align(a, [b])[0].support == 0

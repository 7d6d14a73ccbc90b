import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise.errors import InvalidInputError
from edgewise.vision.regions.irm import irm_distance


def literal_irm(distances, first, second):
    first, second, total = first / first.sum(), second / second.sum(), 0
    for i, j in sorted(np.ndindex(distances.shape), key=lambda pair: distances[pair]):
        spent = min(first[i], second[j])
        first[i] -= spent
        second[j] -= spent
        total += spent * distances[i, j]
    return total


@settings(max_examples=200)
@given(st.integers(1, 20), st.integers(1, 20), st.sampled_from([2, 10_000]), st.integers(0, 2**32))
def test_agrees_with_the_literal_definition_ties_included(rows, columns, levels, seed):
    rng = np.random.default_rng(seed)
    distances = rng.integers(-levels, levels, (rows, columns)) / levels
    weights = [rng.permutation([1, *rng.integers(0, 9, count - 1)]) for count in (rows, columns)]
    assert irm_distance(distances, *weights) == pytest.approx(literal_irm(distances, *weights), abs=1e-6)


def test_the_closest_pair_goes_first_even_where_that_costs_more():
    assert irm_distance(np.array([[0, 1], [1, 10]]), np.ones(2), np.ones(2)) == 5


def test_distances_must_fit_the_weights():
    with pytest.raises(InvalidInputError, match="2 x 3 distances"):
        irm_distance(np.zeros((3, 2)), np.ones(2), np.ones(3))

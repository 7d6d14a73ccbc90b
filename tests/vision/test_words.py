import numpy as np
import pytest

from edgewise.models import shipped_model
from edgewise.vision.keypoints.detection import find_keypoints
from edgewise.vision.keypoints.words import fine_words, likely_words, reduce_descriptors, signatures
from edgewise.vision.vectors import unit


@pytest.fixture(scope="module")
def descriptors(photos):
    return find_keypoints(photos["coffee"], limit=100).descriptors


def test_words_are_the_nearest_of_all_pairs_of_centroids(descriptors):
    vocabulary = shipped_model("vocabulary")
    words, excess = likely_words(descriptors, vocabulary, 3)
    assert words[:, 0].tolist() == fine_words(descriptors, vocabulary).tolist()
    for row, reduced in enumerate(reduce_descriptors(descriptors, vocabulary)[:10]):
        first, second = ((vocabulary["half_centroids"] - reduced.reshape(2, 1, -1)) ** 2).sum(axis=2)
        distances = np.add.outer(first, second).ravel()
        nearest = np.argsort(distances)[:3]
        assert words[row].tolist() == nearest.tolist()
        assert excess[row] == pytest.approx(distances[nearest] - distances.min(), abs=1e-5)


def test_differing_bits_measure_the_angle(descriptors):
    vocabulary = shipped_model("vocabulary")
    bits, directions = signatures(descriptors, vocabulary), unit(reduce_descriptors(descriptors, vocabulary))
    differing = np.bitwise_count(bits[:, :, None] ^ bits[:, None]).sum(axis=0)
    angles = np.arccos(np.clip(directions @ directions.T, -1, 1))
    assert np.abs(differing - 128 * angles / np.pi).mean() < 5

"""Keypoints: their visual words find candidates, and their landmarks confirm them."""

import numpy as np

from edgewise.analysis.family import Space, Sparse
from edgewise.analysis.feature import Analysis, feature
from edgewise.analysis.recipe import Recipe
from edgewise.errors import RecipeError
from edgewise.vision.arrays import Array
from edgewise.vision.keypoints.detection import Keypoints, find_keypoints
from edgewise.vision.keypoints.geometry import Landmarks, pack_places
from edgewise.vision.keypoints.words import Vocabulary, fine_words, likely_words, signatures

QUERY_KEYPOINTS = 700
_QUERY_WORDS_EACH = 4
_WORD_SOFTNESS = 0.05
_SURE_SCALE = 2.5  # pixels: finer points are often lost to resizing and compression
_FEWEST_WORDS = 50
_MOST_QUERY_WORDS = 800


def vocabulary(recipe: Recipe) -> Vocabulary:
    model = recipe.model("vocabulary")
    wanted, fitted = recipe.parameters["objects.keypoints"], str(model["keypoints"])
    if wanted != fitted:
        raise RecipeError(
            f"objects.keypoints is {wanted!r}, but the vocabulary is for {fitted!r} keypoints: fit one with "
            f"`edgewise train vocabulary --keypoints {wanted}`, and name its folder with --models"
        )
    return model


@feature("keypoints")
def keypoints(analysis: Analysis) -> Keypoints:
    parameters = analysis.recipe.parameters
    return find_keypoints(analysis.rgb, parameters["objects.keypoint_limit"], parameters["objects.keypoints"])


@feature("query_keypoints")
def query_keypoints(analysis: Analysis) -> Keypoints:
    """More than are stored, since a query cannot know which ones another picture kept."""
    kind = analysis.recipe.parameters["objects.keypoints"]
    return find_keypoints(analysis.rgb, QUERY_KEYPOINTS, kind, every_angle=True)


@feature("landmarks")
def landmarks(analysis: Analysis) -> Landmarks:
    return _landmarks(analysis, analysis[keypoints])


@feature("query_landmarks")
def query_landmarks(analysis: Analysis) -> Landmarks:
    return _landmarks(analysis, analysis[query_keypoints])


@feature("query_importance")
def query_importance(analysis: Analysis) -> Array:
    """Less for keypoints towards the rim: there a still camera's background matches without the thing."""
    radii = np.linalg.norm(2 * analysis[query_keypoints].places[:, :2] / analysis[picture_size] - 1, axis=1)
    return np.asarray(np.interp(radii, (0.7, 1.0), (1.0, 0.2)))


@feature("picture_size")
def picture_size(analysis: Analysis) -> Array:
    """The working image's width and height."""
    return np.array(analysis.rgb.shape[1::-1], np.uint16)


@feature("visual_words")
def visual_words(analysis: Analysis) -> Sparse:
    """Each word counts once, so that a repeated pattern does not outvote the rest."""
    words = np.unique(fine_words(analysis[keypoints].descriptors, vocabulary(analysis.recipe)))
    return Sparse(words, np.full(len(words), max(len(words), _FEWEST_WORDS) ** -0.35, np.float32))


@feature("query_words")
def query_words(analysis: Analysis) -> Sparse:
    """What to ask `WORDS` for."""
    return surest_words(analysis[query_keypoints], vocabulary(analysis.recipe), _MOST_QUERY_WORDS)


def surest_words(found: Keypoints, model: Vocabulary, count: int) -> Sparse:
    """A few likely words for each keypoint, since its twin may have any of them, and `count` in all."""
    places, descriptors = found
    words, excess = likely_words(descriptors, model, _QUERY_WORDS_EACH)
    weights = np.exp(-excess / _WORD_SOFTNESS) * np.minimum(places[:, 2:3] / _SURE_SCALE, 1)
    distinct, position = np.unique(words.ravel(), return_inverse=True)
    values = np.zeros(len(distinct), np.float32)
    np.maximum.at(values, position, weights.ravel())
    # A search's time grows with each word, and the least sure ones find no more.
    kept = np.sort(np.argsort(-values, kind="stable")[:count])
    return Sparse(distinct[kept], values[kept])


def _landmarks(analysis: Analysis, found: Keypoints) -> Landmarks:
    places = pack_places(found.places, max(analysis.rgb.shape[:2]))
    return Landmarks(places, signatures(found.descriptors, vocabulary(analysis.recipe)))


WORDS = Space(visual_words, "sparse")

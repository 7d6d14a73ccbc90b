"""Keypoints: their visual words find candidates, and their landmarks confirm them."""

import numpy as np

from edgewise.errors import RecipeError
from edgewise.pipeline.family import Space, Sparse
from edgewise.pipeline.frame import Frame, feature
from edgewise.pipeline.recipe import Recipe
from edgewise.vision.arrays import Array
from edgewise.vision.geometry import Landmarks, pack_places
from edgewise.vision.keypoints import Keypoints, find_keypoints
from edgewise.vision.words import Vocabulary, fine_words, likely_words, signatures

_QUERY_KEYPOINTS = 700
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
def keypoints(frame: Frame) -> Keypoints:
    parameters = frame.recipe.parameters
    return find_keypoints(frame.rgb, parameters["objects.keypoint_limit"], parameters["objects.keypoints"])


@feature("query_keypoints")
def query_keypoints(frame: Frame) -> Keypoints:
    """More than are stored, since a query cannot know which ones another picture kept."""
    kind = frame.recipe.parameters["objects.keypoints"]
    return find_keypoints(frame.rgb, _QUERY_KEYPOINTS, kind, every_angle=True)


@feature("landmarks")
def landmarks(frame: Frame) -> Landmarks:
    return _landmarks(frame, frame[keypoints])


@feature("query_landmarks")
def query_landmarks(frame: Frame) -> Landmarks:
    return _landmarks(frame, frame[query_keypoints])


@feature("query_importance")
def query_importance(frame: Frame) -> Array:
    """Less for keypoints towards the rim: there a still camera's background matches without the thing."""
    radii = np.linalg.norm(2 * frame[query_keypoints].places[:, :2] / frame[picture_size] - 1, axis=1)
    return np.asarray(np.interp(radii, (0.7, 1.0), (1.0, 0.2)))


@feature("picture_size")
def picture_size(frame: Frame) -> Array:
    """The working image's width and height."""
    return np.array(frame.rgb.shape[1::-1], np.uint16)


@feature("visual_words")
def visual_words(frame: Frame) -> Sparse:
    """Each word counts once, so that a repeated pattern does not outvote the rest."""
    words = np.unique(fine_words(frame[keypoints].descriptors, vocabulary(frame.recipe)))
    return Sparse(words, np.full(len(words), max(len(words), _FEWEST_WORDS) ** -0.35, np.float32))


@feature("query_words")
def query_words(frame: Frame) -> Sparse:
    """What to ask `WORDS` for: a few likely words for each keypoint, since its twin may have any of them."""
    places, descriptors = frame[query_keypoints]
    words, excess = likely_words(descriptors, vocabulary(frame.recipe), _QUERY_WORDS_EACH)
    weights = np.exp(-excess / _WORD_SOFTNESS) * np.minimum(places[:, 2:3] / _SURE_SCALE, 1)
    distinct, position = np.unique(words.ravel(), return_inverse=True)
    values = np.zeros(len(distinct), np.float32)
    np.maximum.at(values, position, weights.ravel())
    # Qdrant's time grows with each word, and the least sure ones find no more.
    kept = np.sort(np.argsort(-values, kind="stable")[:_MOST_QUERY_WORDS])
    return Sparse(distinct[kept], values[kept])


def _landmarks(frame: Frame, found: Keypoints) -> Landmarks:
    places = pack_places(found.places, max(frame.rgb.shape[:2]))
    return Landmarks(places, signatures(found.descriptors, vocabulary(frame.recipe)))


WORDS = Space(visual_words, "sparse")

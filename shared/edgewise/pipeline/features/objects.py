"""The evidence for search by object."""

from edgewise.errors import InvalidInputError
from edgewise.pipeline.family import Family
from edgewise.pipeline.features.crawled import OBJECTS, crawled_objects, draw_objects, object_summaries
from edgewise.pipeline.features.keypoints import WORDS, landmarks, picture_size, vocabulary
from edgewise.pipeline.features.spots import SPOTS, spot_codes, spots, thumbnail
from edgewise.pipeline.recipe import Recipe
from edgewise.vision.keypoints import detector_of

_MOST_KEYPOINTS = 4000


def _check_keypoints(recipe: Recipe) -> None:
    """Fail once and early, and not for every picture."""
    limit = recipe.parameters["objects.keypoint_limit"]
    if not 1 <= limit <= _MOST_KEYPOINTS:
        raise InvalidInputError(f"objects.keypoint_limit must be from 1 to {_MOST_KEYPOINTS}, not {limit}")
    detector_of(recipe.parameters["objects.keypoints"])
    vocabulary(recipe)


FAMILY = Family(
    parameters={"objects.keypoints": "sift", "objects.keypoint_limit": 400},
    models=("vocabulary",),
    carried={"segmentation": (crawled_objects,)},
    spaces=(WORDS, OBJECTS, SPOTS),
    record=(landmarks, picture_size, object_summaries, thumbnail, spots, spot_codes),
    views={"objects": draw_objects},
    prepare=_check_keypoints,
)

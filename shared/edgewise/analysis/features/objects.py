"""The evidence for search by object."""

from edgewise.analysis.family import Family
from edgewise.analysis.features import proposals, regions
from edgewise.analysis.features.colour_layouts import layout_boxes, thumbnail
from edgewise.analysis.features.crawled import crawled_objects, draw_objects
from edgewise.analysis.features.keypoints import WORDS, landmarks, picture_size, vocabulary
from edgewise.analysis.recipe import Recipe
from edgewise.errors import InvalidInputError
from edgewise.vision.keypoints.detection import detector_of

_MOST_KEYPOINTS = 4000


def _check_keypoints(recipe: Recipe) -> None:
    """Fail once and early, and not for every picture."""
    limit = recipe.parameters["objects.keypoint_limit"]
    if not 1 <= limit <= _MOST_KEYPOINTS:
        raise InvalidInputError(f"objects.keypoint_limit must be from 1 to {_MOST_KEYPOINTS}, not {limit}")
    detector_of(recipe.parameters["objects.keypoints"])
    vocabulary(recipe)


FAMILY = Family(
    "objects",
    version=1,
    needs=(proposals.FAMILY, regions.FAMILY),
    parameters={"objects.keypoints": "sift", "objects.keypoint_limit": 400},
    models=("vocabulary",),
    carried={"segmentation": (crawled_objects,)},
    spaces=(WORDS,),
    record=(landmarks, picture_size, thumbnail, layout_boxes),
    views={"objects": draw_objects},
    prepare=_check_keypoints,
)

"""The stages: each is a function from one message to the next."""

import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edgewise.analysis.feature import Analysis, Feature, Record
from edgewise.analysis.profiles import PROFILES, recorded, servable_recipe, spaces
from edgewise.analysis.recipe import Recipe
from edgewise.errors import InvalidInputError
from edgewise.imaging.working import encode_working
from edgewise.runtime.arithmetic import on_one_thread
from edgewise.v1.pipeline_pb2 import Picture

STAGES = ("edge", "grouping", "segmentation", "descriptor")


@on_one_thread()
def run_stages(
    picture: Picture, stages: Sequence[str] = STAGES, model_folders: tuple[Path, ...] = ()
) -> Picture:
    """The message that leaves the last of `stages`: one for a service, all four for the embedded engine."""
    recipe = servable_recipe(picture.recipe, model_folders)
    analysis = Analysis(picture.jpeg, recipe, picture.features)
    result = Picture(image=picture.image, recipe=picture.recipe, seconds=picture.seconds)
    for stage in stages:
        start = time.perf_counter()
        for feature in outputs(recipe, stage):
            analysis[feature]
        result.seconds[stage] = time.perf_counter() - start
    result.features.CopyFrom(analysis.pack(outputs(recipe, stages[-1])))
    if stages[-1] == STAGES[-1]:
        check_described(analysis, recipe)
    else:
        result.jpeg = picture.jpeg
    return result


def outputs(recipe: Recipe, stage: str) -> list[Feature[Any]]:
    """The features in the message that leaves `stage`."""
    if stage == STAGES[-1]:
        features = [*(space.feature for space in spaces(recipe)), *recorded(recipe)]
    else:
        features = [
            feature for family in PROFILES[recipe.profile] for feature in family.carried.get(stage, ())
        ]
    return list(dict.fromkeys(features))


def check_described(features: Record, recipe: Recipe) -> None:
    """Refuse a picture that the index could not hold, while it can still fail alone."""
    try:
        for feature in recorded(recipe):
            features[feature]
        for space in spaces(recipe):
            if not space.fits(features[space.feature]):
                raise ValueError(f"the {space.name} vector does not fit its space")
    except (LookupError, TypeError, ValueError) as error:
        raise InvalidInputError(f"its features are malformed: {error}") from None


@lru_cache(maxsize=8)
def warm_up(recipe: str, stages: tuple[str, ...] = STAGES, model_folders: tuple[Path, ...] = ()) -> None:
    """Load or compile all that `stages` use, so that no real picture's deadline pays for it."""
    run_stages(Picture(jpeg=practice_picture(), recipe=recipe), stages, model_folders)


def try_out(recipe: Recipe) -> None:
    """Refuse parameters that cannot work, before any index depends on them."""
    try:
        warm_up(recipe.to_json(), STAGES, recipe.model_folders)
    except (ArithmeticError, LookupError, ValueError, cv2.error) as error:
        raise InvalidInputError(f"these parameters cannot be used: {error}") from error


def practice_picture() -> bytes:
    """A working image with edges, regions and texture, which takes every kernel's path."""
    tiles = np.random.default_rng(0).integers(0, 256, (9, 12, 3), dtype=np.uint8)
    return encode_working(cv2.resize(tiles, (240, 180), interpolation=cv2.INTER_NEAREST))

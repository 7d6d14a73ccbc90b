"""The stages: each is a function from one message to the next."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from functools import lru_cache, partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edgewise.analysis.family import Family
from edgewise.analysis.feature import Analysis, Feature, Record
from edgewise.analysis.profiles import families, servable_recipe
from edgewise.analysis.recipe import Recipe
from edgewise.errors import InvalidInputError
from edgewise.imaging.working import encode_working
from edgewise.runtime.arithmetic import on_one_thread
from edgewise.runtime.workers import Workers
from edgewise.v1.image_pb2 import KIND_PICTURE, Image
from edgewise.v1.pipeline_pb2 import Picture

STAGES = ("edge", "grouping", "segmentation", "descriptor")


@on_one_thread()
def run_stages(
    picture: Picture, stages: Sequence[str] = STAGES, model_folders: tuple[Path, ...] = ()
) -> Picture:
    """The message that leaves the last of `stages`: one for a service, all four for the embedded engine."""
    recipe = servable_recipe(picture.recipe, model_folders)
    wanted = families_of(picture, recipe)
    analysis = Analysis(picture.jpeg, recipe, picture.features, picture.image)
    result = Picture(
        image=picture.image, recipe=picture.recipe, seconds=picture.seconds, families=picture.families
    )
    for stage in stages:
        start = time.perf_counter()
        for feature in outputs(wanted, stage):
            analysis[feature]
        result.seconds[stage] = time.perf_counter() - start
    result.features.CopyFrom(analysis.pack(outputs(wanted, stages[-1])))
    if stages[-1] == STAGES[-1]:
        check_features(analysis, wanted)
    else:
        result.jpeg = picture.jpeg
    return result


def analyse(
    workers: Workers, picture: Picture, model_folders: tuple[Path, ...], stages: tuple[str, ...] = STAGES
) -> Future[Picture]:
    """Have a worker run `stages`. A camera's picture goes ahead of the others."""
    return workers.submit(
        partial(run_stages, picture, stages, model_folders),
        urgent=picture.image.live,
        warm_up=partial(warm_up, picture.recipe, stages, model_folders),
    )


def families_of(picture: Picture, recipe: Recipe) -> list[Family]:
    """The families that are to be stored for it."""
    return [
        family
        for family in families(recipe)
        if family.is_stored
        and (picture.image.kind or KIND_PICTURE) in family.kinds
        and (not picture.families or family.name in picture.families)
    ]


def outputs(wanted: Sequence[Family], stage: str) -> list[Feature[Any]]:
    """The features in the message that leaves `stage`."""
    if stage == STAGES[-1]:
        features = [space.feature for family in wanted for space in family.spaces]
        features += (feature for family in wanted for feature in family.record)
    else:
        needed = sorted({each for family in wanted for each in family.lineage}, key=attrgetter("name"))
        features = [feature for family in needed for feature in family.carried.get(stage, ())]
    return list(dict.fromkeys(features))


def check_features(features: Record, wanted: Sequence[Family]) -> None:
    """Refuse a picture that the index could not hold, while it can still fail alone."""
    try:
        for family in wanted:
            for feature in family.record:
                features[feature]
            for space in family.spaces:
                if not space.fits(features[space.feature]):
                    raise ValueError(f"the {space.name} vector does not fit its space")
    except (LookupError, TypeError, ValueError) as error:
        raise InvalidInputError(f"its features are malformed: {error}") from None


@lru_cache(maxsize=8)
def warm_up(recipe: str, stages: tuple[str, ...] = STAGES, model_folders: tuple[Path, ...] = ()) -> None:
    """Load or compile all that `stages` use, so that no real picture's deadline pays for it."""
    for kind in {
        kind for family in families(servable_recipe(recipe, model_folders)) for kind in family.kinds
    }:
        run_stages(
            Picture(image=Image(kind=kind), jpeg=practice_picture(), recipe=recipe), stages, model_folders
        )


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

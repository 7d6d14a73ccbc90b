"""The profiles, and the recipes that they make."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from edgewise.analysis.family import Family, Space
from edgewise.analysis.feature import Analysis, Feature
from edgewise.analysis.features import edges, groups, network, objects, proposals, regions, shapes
from edgewise.analysis.recipe import Recipe, model_hash
from edgewise.errors import InvalidInputError, RecipeError
from edgewise.imaging.working import WORKING_QUALITY, WORKING_SIDE
from edgewise.models import SHIPPED_MODELS
from edgewise.vision.arrays import Array

_CLASSIC = (edges.FAMILY, groups.FAMILY, proposals.FAMILY, shapes.FAMILY, regions.FAMILY, objects.FAMILY)
PROFILES: Mapping[str, tuple[Family, ...]] = {"classic": _CLASSIC, "deep": (*_CLASSIC, network.FAMILY)}
DEFAULT_PROFILE = "deep"
_FIXED = {"working.side": WORKING_SIDE, "working.quality": WORKING_QUALITY}


def make_recipe(
    profile: str, parameters: Mapping[str, Any] | None = None, model_folders: tuple[Path, ...] = ()
) -> Recipe:
    """The recipe of a new index. A model in `model_folders` takes the place of the shipped one."""
    if profile not in PROFILES:
        raise InvalidInputError(f"no profile is called {profile!r}: choose {' or '.join(PROFILES)}")
    chosen = default_parameters(profile)
    for name, value in (parameters or {}).items():
        if name not in chosen:
            raise InvalidInputError(f"no parameter is called {name!r}: there are {', '.join(sorted(chosen))}")
        kind = type(chosen[name])
        if type(value) is float and value.is_integer():
            value = int(value)  # JSON has one kind of number
        if type(value) is not kind and (kind, type(value)) != (float, int):
            raise InvalidInputError(
                f"the parameter {name} takes a value like {chosen[name]!r}, not {value!r}"
            )
        chosen[name] = kind(value)
    chosen |= _FIXED

    models = {}
    for name in (name for family in PROFILES[profile] for name in family.models):
        paths = (folder / f"{name}.npz" for folder in (*model_folders, SHIPPED_MODELS))
        models[name] = model_hash(next(path for path in paths if path.exists()))
    return Recipe(profile, chosen, models, model_folders)


def default_parameters(profile: str) -> dict[str, Any]:
    return {name: value for family in PROFILES[profile] for name, value in family.parameters.items()}


@lru_cache(maxsize=8)
def servable_recipe(text: str, model_folders: tuple[Path, ...] = ()) -> Recipe:
    """The recipe that an index or a message names, if this installation can follow it exactly."""
    recipe = Recipe.from_json(text, model_folders)
    if recipe.profile not in PROFILES or set(recipe.parameters) != {
        *default_parameters(recipe.profile),
        *_FIXED,
    }:
        raise RecipeError(
            f"the recipe {recipe.id} is from another version of Edgewise: "
            "run that version in every service, or run `edgewise reindex`"
        )
    for name in recipe.models:
        recipe.model_path(name)
    return recipe


def prepare(recipe: Recipe) -> None:
    """Fetch what `recipe` needs and the package does not ship."""
    for family in PROFILES[recipe.profile]:
        if family.prepare:
            family.prepare(recipe)


def views(recipe: Recipe) -> dict[str, Callable[[Analysis], Array]]:
    return {name: draw for family in PROFILES[recipe.profile] for name, draw in family.views.items()}


def spaces(recipe: Recipe) -> list[Space]:
    return [space for family in PROFILES[recipe.profile] for space in family.spaces]


def recorded(recipe: Recipe) -> list[Feature[Any]]:
    return [feature for family in PROFILES[recipe.profile] for feature in family.record]

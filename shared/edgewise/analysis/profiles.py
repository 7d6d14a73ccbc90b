"""The profiles, and the recipes that they make."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from edgewise.analysis.family import Family
from edgewise.analysis.feature import Analysis
from edgewise.analysis.features import (
    detail,
    edges,
    extras,
    groups,
    looks,
    network,
    objects,
    proposals,
    regions,
    shapes,
    text,
)
from edgewise.analysis.recipe import Recipe, model_hash
from edgewise.errors import InvalidInputError, RecipeError
from edgewise.imaging.working import WORKING_QUALITY, WORKING_SIDE
from edgewise.models import SHIPPED_MODELS
from edgewise.vision.arrays import Array

_COMMON = (
    edges.FAMILY,
    groups.FAMILY,
    proposals.FAMILY,
    shapes.FAMILY,
    regions.FAMILY,
    objects.FAMILY,
    looks.LOOKS_FAMILY,
    looks.MOMENTS_FAMILY,
    detail.FAMILY,
)
#: Each has what its default methods read, and no more.
PROFILES: Mapping[str, tuple[Family, ...]] = {
    "classic": (*_COMMON, extras.APPEARANCE, extras.LAYOUTS),
    "deep": (*_COMMON, network.FAMILY),
    "full": (*_COMMON, network.FAMILY, text.FAMILY),
}
DEFAULT_PROFILE = "full"
_FIXED = {"working.side": WORKING_SIDE, "working.quality": WORKING_QUALITY}


def make_recipe(
    profile: str,
    parameters: Mapping[str, Any] | None = None,
    model_folders: tuple[Path, ...] = (),
    keeping: Collection[str] = (),
) -> Recipe:
    """The recipe of a new index. A model in `model_folders` takes the place of the shipped one.

    It also has the extra families that are named in `keeping`.
    """
    if profile not in PROFILES:
        raise InvalidInputError(f"no profile is called {profile!r}: choose from {', '.join(PROFILES)}")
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
    return Recipe(profile, chosen, models, installed_versions(profile, keeping), model_folders)


def installed_versions(profile: str, keeping: Collection[str]) -> dict[str, int]:
    return {family.name: family.version for family in _installed(profile, keeping)}


def default_parameters(profile: str) -> dict[str, Any]:
    return {name: value for family in PROFILES[profile] for name, value in family.parameters.items()}


@lru_cache(maxsize=8)
def servable_recipe(stored: str, model_folders: tuple[Path, ...] = ()) -> Recipe:
    """All that this installation can follow of a stored recipe: not the families that it has newer code for.

    A parameter that the recipe predates takes its default.
    """
    recipe = Recipe.from_json(stored, model_folders)
    installed = {family.name: family for family in _installed(recipe.profile, recipe.versions)}
    if any(
        name not in installed or version > installed[name].version
        for name, version in recipe.versions.items()
    ):
        raise _from_a_later_release(recipe)
    current = [
        family
        for family in installed.values()
        if all(recipe.versions.get(each.name) == each.version for each in family.lineage)
    ]
    parameters = default_parameters(recipe.profile) | _FIXED
    for name, value in recipe.parameters.items():
        if name in parameters:
            parameters[name] = value
        elif installed.get(name.partition(".")[0]) in current:
            raise _from_a_later_release(recipe)
    for name in (name for family in current for name in family.models):
        recipe.model_path(name)
    return replace(
        recipe, parameters=parameters, versions={family.name: family.version for family in current}
    )


def families(recipe: Recipe) -> list[Family]:
    return [
        family for family in _installed(recipe.profile, recipe.versions) if family.name in recipe.versions
    ]


def is_same_family(family: Family, first: Recipe, second: Recipe) -> bool:
    """Whether both recipes give this family the same features."""

    def share(recipe: Recipe, of: Family) -> list[Any]:
        parameters = [recipe.parameters.get(name, default) for name, default in of.parameters.items()]
        return [recipe.versions.get(of.name), parameters, [recipe.models.get(name) for name in of.models]]

    return all(share(first, each) == share(second, each) for each in family.lineage)


def prepare(recipe: Recipe) -> None:
    """Fetch what `recipe` needs and the package does not ship."""
    for family in families(recipe):
        if family.prepare:
            family.prepare(recipe)


def views(recipe: Recipe) -> dict[str, Callable[[Analysis], Array]]:
    return {name: draw for family in families(recipe) for name, draw in family.views.items()}


def _installed(profile: str, keeping: Collection[str]) -> list[Family]:
    """The profile's families, and the extra ones that are named in `keeping`."""
    kept = (family for family in extras.FAMILIES if family.name in keeping)
    return list(dict.fromkeys((*PROFILES.get(profile, ()), *kept)))


def _from_a_later_release(recipe: Recipe) -> RecipeError:
    return RecipeError(
        f"the recipe {recipe.id} is from a later version of Edgewise: "
        "run that version in every service, or run `edgewise reindex`"
    )

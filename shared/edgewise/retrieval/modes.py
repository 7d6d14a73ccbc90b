"""The search modes, and the methods that each profile has for them."""

from collections.abc import Sequence
from dataclasses import dataclass

from edgewise.analysis.family import Space, Sparse
from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.recipe import Recipe
from edgewise.analysis.stages import practice_picture
from edgewise.errors import InvalidInputError
from edgewise.retrieval import deep, objects, photo, sketch
from edgewise.retrieval.method import Method
from edgewise.vision.arrays import Array

_CLASSIC = {"photo": photo.METHODS, "object": objects.METHODS, "sketch": sketch.METHODS}

#: The default threshold of an alert, for each mode's default method. docs/figures.md has the calibration.
THRESHOLDS = {
    "classic": {"photo": 0.8, "object": 0.6, "sketch": 0.6},
    "deep": {"photo": 0.8, "object": 0.6, "sketch": 0.5},
}


def methods_of(profile: str, mode: str) -> dict[str, Method]:
    """By name, the default first."""
    own = deep.METHODS.get(mode, {}) if profile == "deep" else {}
    return own | {name: method for name, method in _CLASSIC[mode].items() if name not in own}


def method_for(profile: str, mode: str, name: str = "") -> Method:
    """The method called `name`, or the default."""
    methods = methods_of(profile, mode)
    if name and name not in methods:
        raise InvalidInputError(
            f"{mode} search has no method {name!r} in the {profile} profile: choose from {', '.join(methods)}"
        )
    return methods[name] if name else next(iter(methods.values()))


def warm_up_queries(recipe: Recipe) -> None:
    """Load or compile what the methods use, so that no real query pays for it."""
    analysis = Analysis(practice_picture(), recipe)
    for mode in _CLASSIC:
        for method in methods_of(recipe.profile, mode).values():
            method(analysis, _Mirror(analysis), 1)


@dataclass(frozen=True)
class _Mirror:
    """A gallery that holds only the query."""

    analysis: Analysis

    def nearest(self, space: Space, vector: Array | Sparse, limit: int) -> dict[str, float]:
        return {"itself": 1.0}

    def records(self, ids: Sequence[str]) -> dict[str, Record]:
        return dict.fromkeys(ids, self.analysis)

    def within(self, ids: Sequence[str]) -> "_Mirror":
        return self

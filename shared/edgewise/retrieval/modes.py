"""The methods that an index has for each search mode."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edgewise.analysis.family import Family, Space, Sparse
from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.features import extras
from edgewise.analysis.features.detail import packed_detail
from edgewise.analysis.features.text import text_query
from edgewise.analysis.recipe import Recipe
from edgewise.analysis.stages import practice_picture
from edgewise.errors import InvalidInputError, RecipeError
from edgewise.protocol.modes import MODES, ModeName
from edgewise.retrieval import deep, detail, full, objects, photo, sketch
from edgewise.retrieval.boxes import refine_boxes
from edgewise.retrieval.method import Match, Method
from edgewise.v1.image_pb2 import Kind
from edgewise.vision.arrays import Array


class Tier(NamedTuple):
    """Methods for one mode, the default first, that an index has if it has the families that they read."""

    mode: ModeName
    methods: Mapping[str, Method]
    reads: tuple[str, ...]
    #: From this score up, the default method's hit is a match for an alert. docs/figures.md has the
    #: calibration.
    threshold: float


#: The best first.
TIERS = (
    Tier("text", full.METHODS["text"], ("text",), 0.5),
    Tier("photo", full.METHODS["photo"], ("text", "network", "regions", "objects"), 0.8),
    Tier("sketch", full.METHODS["sketch"], ("text", "network", "regions", "shapes"), 0.55),
    Tier("photo", deep.METHODS["photo"], ("network", "regions", "objects"), 0.8),
    Tier("object", deep.METHODS["object"], ("network", "regions", "objects"), 0.6),
    Tier("sketch", deep.METHODS["sketch"], ("network", "regions", "shapes"), 0.5),
    Tier("photo", photo.METHODS, ("regions", "objects"), 0.8),
    Tier("object", objects.METHODS, ("objects",), 0.6),
    Tier("object", {"detail": detail.by_detail}, ("detail", "objects"), 0.6),
    Tier("sketch", sketch.METHODS, ("shapes",), 0.6),
)
#: The methods that read an extra family, beside those of their tier.
_EXTRAS: Mapping[Method, Family] = {
    photo.by_all_evidence: extras.APPEARANCE,
    photo.by_irm: extras.APPEARANCE,
    photo.by_cedd: extras.CEDD,
    photo.by_bag_of_regions: extras.BAG_OF_REGIONS,
    objects.by_all_evidence: extras.LAYOUTS,
    objects.by_crawler: extras.CRAWLER,
}


def usable_modes(recipe: Recipe) -> list[ModeName]:
    return [mode for mode in MODES if any(tier.mode == mode for tier in _tiers(recipe))]


def _tiers(recipe: Recipe) -> list[Tier]:
    return [tier for tier in TIERS if recipe.versions.keys() >= set(tier.reads)]


def tiers_of(recipe: Recipe, mode: ModeName) -> list[Tier]:
    """At least one. Its first has the mode's default method."""
    tiers = [tier for tier in _tiers(recipe) if tier.mode == mode]
    if not tiers and mode == "text" and recipe.profile != "full":
        raise RecipeError(
            f"this index has the {recipe.profile} profile, and only the full one searches by text: "
            "`edgewise reindex --profile full` adds that, while searches go on"
        )
    if not tiers or _lacking(recipe, next(iter(tiers[0].methods.values()))):
        raise RecipeError(
            f"the features that {mode} search reads are still being computed: `edgewise status` shows how far"
        )
    return tiers


def methods_of(recipe: Recipe, mode: ModeName) -> dict[str, Method]:
    """By name, the default first."""
    methods: dict[str, Method] = {}
    for tier in tiers_of(recipe, mode):
        methods |= {name: method for name, method in tier.methods.items() if name not in methods}
    return methods


def method_for(recipe: Recipe, mode: ModeName, name: str = "") -> Method:
    """The method called `name`, or the default."""
    methods = methods_of(recipe, mode)
    if name and name not in methods:
        raise InvalidInputError(
            f"{mode} search has no method {name!r} in the {recipe.profile} profile: "
            f"choose from {', '.join(methods)}"
        )
    return methods[name] if name else next(iter(methods.values()))


def lacking_family(recipe: Recipe, mode: ModeName, name: str = "") -> Family | None:
    """What an index must fill in before this method can search it."""
    return _lacking(recipe, method_for(recipe, mode, name))


def _lacking(recipe: Recipe, method: Method) -> Family | None:
    family = _EXTRAS.get(method)
    return family if family and family.name not in recipe.versions else None


def sure_from(recipe: Recipe, mode: ModeName, name: str = "") -> float:
    """The score from which a method's match is sure. One that is not calibrated is sure of copies alone."""
    method = method_for(recipe, mode, name)
    calibrated = (tier for tier in tiers_of(recipe, mode) if method is next(iter(tier.methods.values())))
    return next((tier.threshold for tier in calibrated), 1.0)


def warm_up_queries(recipe: Recipe) -> None:
    """Load or compile what the methods use, so that no real query pays for it."""
    analysis = Analysis(practice_picture(), recipe)
    for mode in usable_modes(recipe):
        query = text_query("a white van", recipe) if mode == "text" else analysis
        for method in methods_of(recipe, mode).values():
            method(query, _Mirror(analysis), 1)
        refine_boxes(mode, query, [Match("itself", 0, (0, 0, 1, 1))], _Mirror(analysis))


@dataclass(frozen=True)
class _Mirror:
    """A gallery that holds only the query."""

    analysis: Analysis
    pairwise: bool = False

    def nearest(self, space: Space, vector: Array | Sparse, limit: int) -> dict[str, float]:
        return {"itself": 1.0}

    def records(self, ids: Sequence[str], only: Collection[Family] = ()) -> dict[str, Record]:
        return dict.fromkeys(ids, self.analysis)

    def working(self, ids: Sequence[str]) -> dict[str, bytes]:
        return dict.fromkeys(ids, self.analysis.jpeg)

    def details(self, ids: Sequence[str]) -> dict[str, Record]:
        return dict.fromkeys(ids, Record(packed_detail(self.analysis.rgb[..., 1])))

    def within(self, ids: Sequence[str]) -> "_Mirror":
        return self

    def of_kinds(self, *kinds: "Kind.ValueType") -> "_Mirror":
        return self

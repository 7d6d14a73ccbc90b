"""One generation of the index: a recipe, and the vectors and records that it made."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from edgewise.analysis.family import Family
from edgewise.analysis.feature import Record
from edgewise.analysis.profiles import families, prepare, servable_recipe
from edgewise.analysis.recipe import Recipe
from edgewise.analysis.stages import families_of
from edgewise.runtime.background import in_background
from edgewise.store.blobs.pictures import Pictures
from edgewise.store.catalogue.database import Catalogue
from edgewise.store.catalogue.pointer import Plan
from edgewise.store.vectors.interface import Collection, Point, is_empty
from edgewise.v1.features_pb2 import Features
from edgewise.v1.image_pb2 import Image
from edgewise.v1.pipeline_pb2 import Picture

#: A large index's records are mostly not in memory, so the disk is asked for several at once.
_READERS, _FEWEST_FOR_A_READER = 6, 15


class Generation:
    """Its recipe is checked, and its vectors opened, only on use: a broken one can still be replaced."""

    def __init__(
        self,
        plan: Plan,
        catalogue: Catalogue,
        pictures: Pictures,
        open_collection: Callable[[str], Collection],
        model_folders: tuple[Path, ...],
    ) -> None:
        self.plan = plan
        self.catalogue = catalogue
        self.pictures = pictures
        self.collection = open_collection
        self._model_folders = model_folders

    @cached_property
    def recipe(self) -> Recipe:
        recipe = servable_recipe(self.plan.recipe, self._model_folders)
        prepare(recipe)
        return recipe

    @cached_property
    def recipe_json(self) -> str:
        """What messages carry."""
        return self.recipe.to_json()

    @cached_property
    def layers(self) -> dict[Family, str]:
        """The families that are stored, each with the name of its records."""
        return {family: self.plan.layers[family.name] for family in families(self.recipe) if family.is_stored}

    @cached_property
    def by_collection(self) -> dict[str, list[Family]]:
        grouped = defaultdict(list)
        for family in self.layers:
            grouped[self.plan.collections[family.name]].append(family)
        return dict(grouped)

    def put_vectors(self, analysed: Sequence[Picture], details: Mapping[str, Image]) -> None:
        """`details` are the catalogue's, by key: they may have changed while a picture was on its way."""
        points = defaultdict(list)
        for picture in analysed:
            features, computed = Record(picture.features), families_of(picture, self.recipe)
            for name, together in self.by_collection.items():
                if present := [family for family in together if family in computed]:
                    vectors = {
                        each.name: features[each.feature] for family in present for each in family.spaces
                    }
                    filled = {space: vector for space, vector in vectors.items() if not is_empty(vector)}
                    points[name].append(Point(details[picture.image.key], filled))
        for name, some in points.items():
            self.collection(name).put(some)

    def record_rows(self, analysed: Sequence[Picture]) -> Iterator[tuple[str, str, bytes]]:
        for picture in analysed:
            packed = picture.features.by_name
            for family in families_of(picture, self.recipe):
                record = Features(by_name={feature.name: packed[feature.name] for feature in family.record})
                yield picture.image.key, self.layers[family], record.SerializeToString()

    def records(self, keys: Sequence[str], only: Iterable[Family] = ()) -> dict[str, Record]:
        """The records of those that are searchable."""
        read = partial(self._read_records, [self.layers[family] for family in only or self.layers])
        readers = max(1, min(_READERS, len(keys) // _FEWEST_FOR_A_READER))
        others = [in_background(read, keys[first::readers]) for first in range(1, readers)]
        records = read(keys[::readers])
        for share in others:
            records |= share.result()
        return records

    def _read_records(self, layers: Sequence[str], keys: Sequence[str]) -> dict[str, Record]:
        with self.catalogue.reading() as tables:
            found = tables.records.get(keys, layers)
        return {key: _merged(each.values()) for key, each in found.items()}


def _merged(layers: Iterable[bytes]) -> Record:
    features = Features()
    for layer in layers:
        features.MergeFromString(layer)
    return Record(features)

"""The index is a generation behind a pointer. A reindex builds the next one, and moves the pointer.

Two generations share the layers of every family whose recipe is the same in both.
"""

import secrets
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from edgewise.analysis.family import Family
from edgewise.analysis.profiles import default_parameters, families, prepare
from edgewise.analysis.recipe import Recipe
from edgewise.analysis.stages import try_out
from edgewise.engine.index.generation import Generation
from edgewise.errors import UnavailableError
from edgewise.models import SHIPPED_MODELS
from edgewise.protocol.api import in_calls
from edgewise.store.blobs.pictures import Pictures
from edgewise.store.catalogue.database import Catalogue, Tables
from edgewise.store.catalogue.pointer import Plan, Pointer
from edgewise.store.disk import explained, replace_file
from edgewise.store.vectors.interface import Collection, LostVectorsError, VectorStore

_RECORDS_AT_ONCE = 250


class Generations:
    """Non-shipped models are copied to `model_archive`, so that training new ones never breaks an index."""

    def __init__(
        self,
        catalogue: Catalogue,
        pictures: Pictures,
        store: VectorStore,
        model_folders: tuple[Path, ...] = (),
        model_archive: Path | None = None,
    ) -> None:
        self.model_folders = (*model_folders, model_archive) if model_archive else model_folders
        self._catalogue = catalogue
        self._pictures = pictures
        self._store = store
        self._archive = model_archive
        self._generations: dict[str, Generation] = {}
        self._collections: dict[str, Collection] = {}
        self._opening = threading.Lock()
        self._closed = False

    def exist(self) -> bool:
        with self._catalogue.reading() as tables:
            return Pointer.read(tables.documents) is not None

    def pointer(self) -> Pointer:
        with self._catalogue.reading() as tables:
            return pointer_in(tables)

    def active(self) -> Generation:
        return self.of(self.pointer().active)

    def of(self, plan: Plan) -> Generation:
        if (key := repr(plan)) not in self._generations:
            self._generations[key] = Generation(
                plan, self._catalogue, self._pictures, self._collection, self.model_folders
            )
        return self._generations[key]

    def in_each_collection(self, change: Callable[[Collection], None]) -> None:
        """Apply `change` to every collection in use. One that is lost is about to be made anew."""
        for name in {name for plan in _in_use(self.pointer()) for name in plan.collections.values()}:
            with suppress(LostVectorsError):
                change(self._collection(name))

    def create_first(self, recipe: Recipe, before_use: Callable[[], None]) -> None:
        plan, name = self._plan(recipe, None, ())
        self._create(name, plan, recipe)
        before_use()
        with self._catalogue.writing() as tables:
            Pointer(plan).write(tables.documents)

    def begin_next(self, recipe: Recipe, kept: Sequence[Family]) -> None:
        """Start a generation that shares the `kept` families with the active one."""
        before = self.pointer()
        plan, name = self._plan(recipe, before.active, kept)
        # It is listed as retired until it is whole, so that no fault leaves its collection behind.
        self._change(lambda now: replace(now, retired=[*now.retired, (time.time(), plan)]))
        self._create(name, plan, recipe)

        def begun(now: Pointer) -> Pointer:
            others = [entry for entry in now.retired if entry[1] != plan]
            if now.active != before.active or others == now.retired:
                raise UnavailableError("another reindex ended at the same moment")
            return replace(now, next=plan, retired=others + _retiring(now.next))

        self._change(begun)

    def cancel_next(self) -> None:
        self._change(lambda now: replace(now, next=None, retired=now.retired + _retiring(now.next)))

    def switch_to(self, plan: Plan, tables: Tables) -> None:
        if (now := pointer_in(tables)).next != plan:
            raise UnavailableError("another reindex has taken over")
        replace(now, active=plan, next=None, retired=now.retired + _retiring(now.active)).write(
            tables.documents
        )

    def recreate(self, name: str, generation: Generation) -> None:
        self._drop_collection(name)
        self._create(name, generation.plan, generation.recipe)

    def drop_retired(self, after_seconds: float) -> None:
        """Remove the layers that have been out of use for this long."""
        pointer = self.pointer()
        due = [entry for entry in pointer.retired if abs(time.time() - entry[0]) >= after_seconds]
        if not due:
            return
        needed = [*_in_use(pointer), *(entry[1] for entry in pointer.retired if entry not in due)]
        for _, plan in due:
            self._drop_layers(plan, needed)
        self._change(lambda now: replace(now, retired=[entry for entry in now.retired if entry not in due]))

    def close(self) -> None:
        with self._opening:
            self._closed = True
            while self._collections:
                self._collections.popitem()[1].close()

    def _collection(self, name: str) -> Collection:
        with self._opening:
            if self._closed:
                raise UnavailableError("the index has just been closed")
            if name not in self._collections:
                self._collections[name] = self._store.open(name)
            return self._collections[name]

    def _plan(self, recipe: Recipe, active: Plan | None, kept: Sequence[Family]) -> tuple[Plan, str]:
        """Also the name of its new collection. Refuses a recipe that cannot work."""
        prepare(recipe)
        if not recipe.parameters.items() >= default_parameters(recipe.profile).items():
            try_out(recipe)
        for model, digest in recipe.models.items():
            if self._archive and (path := recipe.model_path(model)).parent != SHIPPED_MODELS:
                with explained("the data folder"):
                    self._archive.mkdir(exist_ok=True)
                    replace_file(self._archive / f"{model}-{digest}.npz", path.read_bytes())
        name, stored = (
            f"{recipe.id}-{secrets.token_hex(3)}",
            [each for each in families(recipe) if each.is_stored],
        )
        collections = {
            family.name: active.collections[family.name] if active and family in kept else name
            for family in stored
        }
        spaces = {family.name: [space.name for space in family.spaces] for family in stored}
        return Plan(recipe.to_json(), collections, spaces), name

    def _create(self, name: str, plan: Plan, recipe: Recipe) -> None:
        inside = [family for family in families(recipe) if plan.collections.get(family.name) == name]
        if inside:
            self._store.create(name, [space for family in inside for space in family.spaces])

    def _drop_layers(self, plan: Plan, needed: list[Plan]) -> None:
        needed_layers = {layer for each in needed for layer in each.layers.values()}
        unused = {family: layer for family, layer in plan.layers.items() if layer not in needed_layers}
        for family in unused:
            name = plan.collections[family]
            if not any(name in each.collections.values() for each in needed):
                self._drop_collection(name)
            else:
                with suppress(LostVectorsError):
                    self._collection(name).drop_spaces(plan.spaces[family])
        layers = list(unused.values())
        with self._catalogue.reading() as tables:
            keys = tables.records.keys_in(layers) if layers else []
        for some in in_calls(keys, _RECORDS_AT_ONCE):
            with self._catalogue.writing() as tables:
                tables.records.remove(some, layers)

    def _drop_collection(self, name: str) -> None:
        with self._opening:
            if opened := self._collections.pop(name, None):
                opened.close()
            self._store.drop(name)

    def _change(self, change: Callable[[Pointer], Pointer]) -> None:
        with self._catalogue.writing() as tables:
            change(pointer_in(tables)).write(tables.documents)


def pointer_in(tables: Tables) -> Pointer:
    if not (pointer := Pointer.read(tables.documents)):
        raise UnavailableError("the index is still being created")
    return pointer


def _in_use(pointer: Pointer) -> list[Plan]:
    return [pointer.active, pointer.next] if pointer.next else [pointer.active]


def _retiring(plan: Plan | None) -> list[tuple[float, Plan]]:
    return [(time.time(), plan)] if plan else []

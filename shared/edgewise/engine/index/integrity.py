"""Noticing that vectors have been lost, before any answer rests on them. The reindexer makes them again."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from edgewise.engine.index.generation import Generation
from edgewise.engine.index.generations import Generations, pointer_in
from edgewise.protocol.api import in_calls
from edgewise.protocol.filters import All, AnyOf
from edgewise.store.catalogue.database import Catalogue
from edgewise.store.vectors.interface import LostVectorsError
from edgewise.v1.image_pb2 import STATE_PENDING, STATE_SEARCHABLE

log = logging.getLogger(__name__)

_RECORDS_AT_ONCE = 250


class Integrity:
    def __init__(self, catalogue: Catalogue, generations: Generations) -> None:
        self._catalogue = catalogue
        self._generations = generations
        self._checking = threading.Lock()
        self._is_checked = False

    def check(self) -> None:
        """Once after opening. If a fault, such as a full disk, is in the way, the next call tries again."""
        with self._checking:
            if not self._is_checked:
                pointer = self._generations.pointer()
                active = self._generations.of(pointer.active)
                for name in active.by_collection:
                    self._check(active, name, is_active=True)
                if pointer.next:
                    following = self._generations.of(pointer.next)
                    for name in following.by_collection.keys() - active.by_collection.keys():
                        self._check(following, name, is_active=False)
                self._is_checked = True

    @contextmanager
    def checked(self) -> Iterator[None]:
        """A loss that shows within the block has everything checked again."""
        self.check()
        try:
            yield
        except LostVectorsError:
            self._is_checked = False
            raise

    def _check(self, generation: Generation, name: str, is_active: bool) -> None:
        try:
            stored = generation.collection(name).count()
        except LostVectorsError as error:
            log.warning("%s", error)
            self._generations.recreate(name, generation)
            stored = 0
        families = generation.by_collection[name]
        of_kind = AnyOf("kind", sorted({kind for family in families for kind in family.kinds}))
        searchable = All([AnyOf("state", [STATE_SEARCHABLE]), of_kind])
        with self._catalogue.reading() as tables:
            # The points of parts on their way in or out could make up for lost ones.
            is_quiet = not (tables.parts.any(AnyOf("state", [STATE_PENDING])) or tables.garbage.has_vectors())
            if is_quiet and stored == tables.parts.count(searchable):
                return
            expected = set(tables.parts.keys(searchable))
        present = set(generation.collection(name).keys())
        with self._catalogue.reading() as tables:
            owned = tables.parts.keys(AnyOf("state", [STATE_SEARCHABLE, STATE_PENDING]))
        generation.collection(name).remove(list(present.difference(owned)))
        if lost := list(expected.intersection(owned) - present):
            if is_active:
                log.warning("%s images have lost their vectors, which are being made again", f"{len(lost):,}")
            self._forget(lost, [generation.layers[family] for family in families], is_active)

    def _forget(self, keys: list[str], layers: list[str], is_active: bool) -> None:
        for some in in_calls(keys, _RECORDS_AT_ONCE):
            with self._catalogue.writing() as tables:
                tables.records.remove(some, layers)
                if is_active:
                    replace(pointer_in(tables), mending=True).write(tables.documents)

"""Choosing the next generation, and switching to it once it lacks nothing."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from edgewise.analysis.family import Family
from edgewise.analysis.profiles import (
    PROFILES,
    default_parameters,
    families,
    installed_versions,
    is_same_family,
    make_recipe,
)
from edgewise.analysis.recipe import Recipe
from edgewise.engine.index.backfill import Backfill
from edgewise.engine.index.generations import Generations, pointer_in
from edgewise.engine.index.integrity import Integrity
from edgewise.engine.index.writer import ResultWriter
from edgewise.errors import EdgewiseError, RecipeError, UnavailableError
from edgewise.protocol.filters import AnyOf
from edgewise.protocol.modes import mode_of
from edgewise.retrieval.modes import lacking_family
from edgewise.runtime.workers import Workers
from edgewise.store.blobs.pictures import Pictures
from edgewise.store.catalogue.database import Catalogue, Tables
from edgewise.store.catalogue.pointer import Plan
from edgewise.v1.query_pb2 import Query
from edgewise.v1.status_pb2 import ReindexStatus

log = logging.getLogger(__name__)

#: Long enough for any query, on any replica, to be done with the old generation.
RETIREMENT_SECONDS = 30
_REPORT_SECONDS = 0.5
_POLL_SECONDS = 0.05
_FEW = 8


class Reindexer:
    """Its progress is simply what the next generation already holds, so after a crash it goes on from
    there.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        pictures: Pictures,
        generations: Generations,
        writer: ResultWriter,
        integrity: Integrity,
        workers: Workers,
        is_my_turn: Callable[[], bool],
    ) -> None:
        self._catalogue = catalogue
        self._generations = generations
        self._writer = writer
        self._integrity = integrity
        self._is_my_turn = is_my_turn
        self._backfill = partial(Backfill, catalogue, pictures, writer, workers, generations.model_folders)
        self._reported_at = 0.0
        self._is_upgraded = False
        #: What stopped the last attempt, until the next begins.
        self.fault: EdgewiseError | None = None
        self._extending = threading.Lock()

    def begin(self, profile: str, parameters: Mapping[str, Any]) -> Recipe:
        """What the caller does not change stays as it is in an unfinished reindex, or else in the index."""
        with suppress(RecipeError):  # a reindex is the remedy
            self._integrity.check()
        pointer = self._generations.pointer()
        recipe = self._recipe(Recipe.from_json((pointer.next or pointer.active).recipe), profile, parameters)
        if not self._is_followed(pointer.active, recipe):
            if not self._is_followed(pointer.next, recipe):
                self._generations.begin_next(recipe, self._unchanged(pointer.active, recipe))
        elif not pointer.next and not pointer.mending:
            self._generations.begin_next(recipe, ())
        elif pointer.next and not self._is_followed(pointer.next, recipe):
            self._generations.cancel_next()
        self._report(0)
        pointer = self._generations.pointer()
        return Recipe.from_json((pointer.next or pointer.active).recipe)

    def upgrade(self) -> None:
        """Begin on the families that this release has added or changed.

        One that no part needs is there at once.
        """
        pointer = self._generations.pointer()
        stored = Recipe.from_json((pointer.next or pointer.active).recipe)
        if stored.versions != installed_versions(stored.profile, stored.versions):
            current = self._generations.of(pointer.next or pointer.active).recipe
            wanted = self._recipe(replace(current, versions=stored.versions), "", {})
            own_models = {
                name: current.models[name] for family in families(current) for name in family.models
            }
            wanted = replace(wanted, models={**wanted.models, **own_models})
            if not pointer.next and (at_once := self._without_work(current, wanted)) != current:
                self._generations.begin_next(at_once, self._unchanged(pointer.active, at_once))
                self.advance()
                pointer = self._generations.pointer()
            if not self._is_followed(pointer.active, wanted):
                self._generations.begin_next(wanted, self._unchanged(pointer.active, wanted))
                self._report(0)
        self._is_upgraded = True

    def provide_for(self, query: Query) -> None:
        """Wait until the index has the extra family that the query's method reads. It keeps that for good."""
        while family := lacking_family(self._generations.active().recipe, mode_of(query), query.method):
            with self._extending:
                self._extend(family)
            if (progress := self.progress()) and progress.error:
                raise UnavailableError(
                    f"the {family.name} features that this method reads are held up: {progress.error}"
                )
            time.sleep(_POLL_SECONDS)

    def progress(self) -> ReindexStatus | None:
        with self._catalogue.reading() as tables:
            pointer = pointer_in(tables)
            if not (pointer.next or pointer.mending):
                return None
            status = ReindexStatus.FromString(tables.documents.get("index", "reindex") or b"")
        plan = pointer.next or pointer.active
        status.profile = Recipe.from_json(plan.recipe).profile
        shared = pointer.active.layers if pointer.next else {}
        status.families[:] = [family for family, layer in plan.layers.items() if shared.get(family) != layer]
        return status

    def work(self) -> None:
        """The background job."""
        if not self._is_upgraded:
            with suppress(RecipeError):  # the user's own reindex must get through
                self.upgrade()
        self.advance()

    def advance(self) -> None:
        """Make what was lost, finish the reindex if there is one, and clear away what it left behind."""
        pointer = self._generations.pointer()
        if not (pointer.mending or pointer.next or pointer.retired) or not self._is_my_turn():
            return
        self.fault = None
        try:
            if pointer.mending:
                self._complete(pointer.active, _end_mending)
            if pointer.next:
                self._complete(pointer.next, partial(self._generations.switch_to, pointer.next))
        except EdgewiseError as error:
            self.fault = error
            with suppress(UnavailableError):
                self._report(0, error=str(error))
            raise
        self._generations.drop_retired(RETIREMENT_SECONDS)

    def _extend(self, family: Family) -> None:
        """Begin to fill it in, unless another reindex has to end first."""
        pointer = self._generations.pointer()
        current = self._generations.of(pointer.active).recipe
        if not pointer.next and family.name not in current.versions:
            log.warning("Computing the %s features of every stored image. This happens once.", family.name)
            wanted = replace(current, versions={**current.versions, family.name: family.version})
            self._generations.begin_next(wanted, families(current))
            self._report(0)

    def _complete(self, plan: Plan, finish: Callable[[Tables], None]) -> None:
        """Fill in all that `plan` lacks. `finish` runs in the transaction that finds it so."""
        with suppress(RecipeError):
            self._integrity.check()
        backfill = self._backfill(self._generations.of(plan), partial(self._note_progress, plan))
        self._report(backfill.done, backfill.total)
        # Catch up with what arrived meanwhile. The last few, or a flood that outruns us, make writers wait.
        backlog = float("inf")
        while _FEW < (filled := backfill.run()) < backlog:
            backlog = filled
        with self._writer.turn:
            while True:
                backfill.run()
                with self._catalogue.writing() as tables:
                    if backfill.conclude(tables):
                        finish(tables)
                        tables.documents.remove("index", ["reindex"])
                        return

    def _note_progress(self, plan: Plan, done: int, total: int) -> None:
        if time.monotonic() - self._reported_at > _REPORT_SECONDS:
            pointer = self._generations.pointer()
            if not self._is_my_turn() or plan not in (pointer.active, pointer.next):
                raise UnavailableError("another reindex has taken over")
            self._report(done, total)

    def _report(self, done: int, total: int = 0, error: str = "") -> None:
        report = ReindexStatus(done=done, total=max(done, total), error=error)
        with self._catalogue.writing() as tables:
            tables.documents.put("index", "reindex", report.SerializeToString())
        self._reported_at = time.monotonic()

    def _recipe(self, current: Recipe, profile: str, parameters: Mapping[str, Any]) -> Recipe:
        profile = profile or current.profile
        defaults = default_parameters(profile) if profile in PROFILES else {}
        kept = {name: value for name, value in current.parameters.items() if name in defaults}
        return make_recipe(
            profile, kept | dict(parameters), self._generations.model_folders, current.versions
        )

    def _is_followed(self, plan: Plan | None, recipe: Recipe) -> bool:
        with suppress(RecipeError):
            return plan is not None and self._generations.of(plan).recipe == recipe
        return False

    def _unchanged(self, active: Plan, recipe: Recipe) -> list[Family]:
        with suppress(RecipeError):
            current = self._generations.of(active).recipe
            return [family for family in families(recipe) if is_same_family(family, current, recipe)]
        return []

    def _without_work(self, current: Recipe, wanted: Recipe) -> Recipe:
        """`wanted`, less the new families that some stored part would have to be analysed for."""
        with self._catalogue.reading() as tables:
            costly = {
                family
                for family in families(wanted)
                if family.name not in current.versions and tables.parts.any(AnyOf("kind", family.kinds))
            }
        versions = {family.name: family.version for family in families(wanted) if not family.lineage & costly}
        return current if versions == current.versions else replace(wanted, versions=versions)


def _end_mending(tables: Tables) -> None:
    replace(pointer_in(tables), mending=False).write(tables.documents)

"""All that owns the catalogue and the vectors, put together: the search service, or half of embedded mode."""

import gc
import secrets
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from edgewise.analysis.profiles import DEFAULT_PROFILE, make_recipe
from edgewise.analysis.recipe import Recipe
from edgewise.analysis.stages import practice_picture
from edgewise.engine.events.alerts import AlertService
from edgewise.engine.events.checker import AlertChecker, checked_up_to
from edgewise.engine.events.follower import Follower
from edgewise.engine.index import leases
from edgewise.engine.index.cleaner import Cleaner
from edgewise.engine.index.gateways import Gateways
from edgewise.engine.index.generations import Generations, pointer_in
from edgewise.engine.index.integrity import Integrity
from edgewise.engine.index.ledger import LedgerService
from edgewise.engine.index.management import Management
from edgewise.engine.index.reindex import Reindexer
from edgewise.engine.index.restoring import restore
from edgewise.engine.index.retention import Retainer, Retention
from edgewise.engine.index.status import Monitor
from edgewise.engine.index.tracks import end_silent_tracks
from edgewise.engine.index.writer import ResultWriter
from edgewise.engine.query.reader import QueryReader
from edgewise.engine.query.service import SearchService
from edgewise.engine.query.streams import Streams
from edgewise.errors import EdgewiseError, RecipeError, check_profile
from edgewise.imaging.queries import query_pixels
from edgewise.retrieval.modes import warm_up_queries
from edgewise.runtime.periodic import Periodic
from edgewise.runtime.workers import Workers
from edgewise.store.blobs.interface import Blobs
from edgewise.store.blobs.pictures import Pictures
from edgewise.store.catalogue.database import Catalogue
from edgewise.store.disk import Ballast
from edgewise.store.vectors.interface import VectorStore

_JOB_LEASE_SECONDS = 30


class Stores(NamedTuple):
    catalogue: Catalogue
    vectors: VectorStore
    blobs: Blobs
    #: Whether other replicas share them. Each background job then has one owner.
    are_shared: bool = False
    #: These two belong to a data folder.
    model_archive: Path | None = None
    ballast: Ballast | None = None


class Backend:
    """`workers` run a reindex."""

    def __init__(self, stores: Stores, workers: Workers, model_folders: tuple[Path, ...] = ()) -> None:
        self.catalogue = catalogue = stores.catalogue
        self.pictures = pictures = Pictures(stores.blobs)
        self.generations = generations = Generations(
            catalogue, pictures, stores.vectors, model_folders, stores.model_archive
        )
        self.cleaner = Cleaner(catalogue, pictures, generations, stores.ballast)
        self._integrity = integrity = Integrity(catalogue, generations)
        self.checker = AlertChecker(catalogue, generations, integrity, Streams(pictures))
        self.writer = ResultWriter(catalogue, generations, integrity, self.checker.keep_up)
        my_turn = partial(self.is_my_turn, "reindex")
        self.reindexer = Reindexer(catalogue, pictures, generations, self.writer, integrity, workers, my_turn)
        self._monitor = Monitor(catalogue, stores.blobs, self.writer.recent_seconds)
        self._decoders = Workers(2)  # of their own, so that a query never waits behind ingestion
        reader, management = (
            QueryReader(catalogue, pictures, self._decoders),
            Management(catalogue, self.cleaner),
        )

        self.search = SearchService(
            catalogue, pictures, generations, integrity, reader, self.reindexer, self._monitor, management
        )
        self.alerts = AlertService(catalogue, generations, reader, self.checker, self.cleaner, self.reindexer)
        self.ledger = LedgerService(catalogue, generations, self.cleaner, Gateways(catalogue))
        self._name = secrets.token_hex(8) if stores.are_shared else None
        self._ballast = stores.ballast
        self._vectors = stores.vectors
        self._jobs: list[Periodic | Follower] = []

    def open_index(self, profile: str | None = None, parameters: Mapping[str, Any] | None = None) -> None:
        """Create the index, or check that the existing one is what the caller asks for."""
        generations = self.generations
        if not generations.exist():
            recipe = make_recipe(profile or DEFAULT_PROFILE, parameters, generations.model_folders)
            generations.create_first(recipe, partial(restore, self.catalogue, self.pictures))
        recipe = Recipe.from_json(generations.pointer().active.recipe)
        check_profile(recipe.profile, profile)
        for name, value in (parameters or {}).items():
            if recipe.parameters.get(name) != value:
                raise RecipeError(
                    f"this index was built with {name} = {recipe.parameters.get(name)!r}: "
                    f"drop the setting, or run `edgewise reindex` to change it to {value!r}"
                )
        with suppress(EdgewiseError):  # its job tries again
            self.reindexer.upgrade()

    def warm_up(self) -> None:
        decoder = self._decoders.submit(partial(query_pixels, practice_picture()))
        self._integrity.check()
        self._vectors.warm_up()
        warm_up_queries(self.generations.active().recipe)
        decoder.result()
        gc.freeze()  # or now and then a query would wait while all that was loaded is searched for garbage

    def start_jobs(self) -> None:
        self._jobs += [
            Follower("checking alerts", self.catalogue, self.checker.catch_up),
            Periodic("reindexing", self.reindexer.work, 0.5),
            Periodic("cleaning", self._clean, 2),
            Periodic("tidying", self._tidy, 10, rest_ratio=20),
        ]

    def retain(self, rules: Mapping[str, Retention]) -> None:
        retainer = Retainer(rules, self.catalogue, self.cleaner)

        def enforce() -> None:
            if self.is_my_turn("retention"):
                retainer.enforce()

        if rules:
            self._jobs.append(Periodic("retention", enforce, 2))

    def is_my_turn(self, job: str) -> bool:
        if self._name is None:
            return True
        with self.catalogue.reading() as tables:
            if leases.holds(tables.documents, job, self._name, _JOB_LEASE_SECONDS / 2):
                return True
        with self.catalogue.writing() as tables:
            return leases.take(tables.documents, job, self._name, _JOB_LEASE_SECONDS)

    def stop_jobs(self) -> None:
        """Close `workers` first: that is what interrupts a reindex."""
        self._decoders.close()
        while self._jobs:
            self._jobs.pop().stop()

    def close(self) -> None:
        self.stop_jobs()
        self.generations.close()
        self.catalogue.close()
        if self._ballast:
            self._ballast.regain()

    def _clean(self) -> None:
        if self.is_my_turn("cleaning"):
            self.cleaner.catch_up()

    def _tidy(self) -> None:
        self._monitor.sample()
        if self._ballast:
            self._ballast.regain(only_with_room=True)
        if self.is_my_turn("tidying"):
            self.cleaner.abandon_keys(only_expired=True)
            with self.catalogue.writing() as tables:
                end_silent_tracks(tables)
                pointer = pointer_in(tables)
                if not (pointer.next or pointer.mending):  # those find the parts that arrive by their events
                    tables.events.trim(checked_up_to(tables))
                tables.alerts.forget_removed()

"""All that owns the catalogue and the vectors, put together: the search service, or half of embedded mode."""

import secrets
from collections.abc import Mapping
from functools import partial
from typing import Any

from edgewise.analysis.profiles import DEFAULT_PROFILE, make_recipe
from edgewise.analysis.recipe import Recipe
from edgewise.analysis.stages import practice_picture
from edgewise.engine import retention
from edgewise.engine.alerts import Alerts
from edgewise.engine.generations import Generations
from edgewise.engine.leases import Leases
from edgewise.engine.ledger import Ledger
from edgewise.engine.queries import QueryReader
from edgewise.engine.reindex import Reindexer
from edgewise.engine.retention import Retention
from edgewise.engine.search import Search
from edgewise.engine.status import Monitor
from edgewise.errors import RecipeError, check_profile
from edgewise.imaging.queries import query_pixels
from edgewise.retrieval.modes import warm_up_queries
from edgewise.runtime.periodic import Periodic
from edgewise.runtime.workers import Workers
from edgewise.store.catalogue import Catalogue
from edgewise.store.pictures import Pictures

_JOB_LEASE_SECONDS = 30


class Keeper:
    """`workers` run a reindex. Where replicas share the catalogue, each background job has one owner."""

    def __init__(
        self,
        catalogue: Catalogue,
        pictures: Pictures,
        generations: Generations,
        workers: Workers,
        *,
        replicated: bool = False,
    ) -> None:
        self.ledger = Ledger(catalogue, pictures, generations)
        self._name = secrets.token_hex(8) if replicated else None
        self._decoders = Workers(2)  # of their own, so that a query never waits behind ingestion
        self._reindexer = Reindexer(self.ledger, workers, partial(self.is_my_turn, "reindex"))
        self._monitor = Monitor(self.ledger)
        reader = QueryReader(self.ledger, self._decoders)
        self.search = Search(self.ledger, reader, self._reindexer, self._monitor)
        self.alerts = Alerts(self.ledger, reader)
        self._jobs: list[Periodic] = []

    def open_index(self, profile: str | None = None, parameters: Mapping[str, Any] | None = None) -> None:
        """Create the index, or check that the existing one is what the caller asks for."""
        generations = self.ledger.generations
        if not generations.exist():
            recipe = make_recipe(profile or DEFAULT_PROFILE, parameters, generations.model_folders)
            # Blobs that outlived their catalogue are all pending again, which rebuilds the index.
            for images in self.ledger.pictures.images():
                self.ledger.catalogue.put_images(images)
            generations.create_first(recipe)
        recipe = Recipe.from_json(generations.active().recipe_json)
        check_profile(recipe.profile, profile)
        for name, value in (parameters or {}).items():
            if recipe.parameters.get(name) != value:
                raise RecipeError(
                    f"this index was built with {name} = {recipe.parameters.get(name)!r}: "
                    f"drop the setting, or run `edgewise reindex` to change it to {value!r}"
                )

    def warm_up(self) -> None:
        generation = self.ledger.generations.active()
        decoder = self._decoders.submit(partial(query_pixels, practice_picture()))
        generation.vectors.versions([])
        warm_up_queries(generation.recipe)
        decoder.result()

    def start_jobs(self) -> None:
        self._jobs += [
            Periodic("reindexing", self._reindexer.advance, 0.5),
            Periodic("tidying", self._tidy, 10, rest_ratio=20),
        ]

    def retain(self, rules: Mapping[str, Retention]) -> None:
        def enforce() -> None:
            if self.is_my_turn("retention"):
                retention.enforce(rules, self.ledger)

        if rules:
            self._jobs.append(Periodic("retention", enforce, 2, rest_ratio=20))

    def is_my_turn(self, job: str) -> bool:
        return self._name is None or Leases(self.ledger.catalogue).hold(job, self._name, _JOB_LEASE_SECONDS)

    def close(self) -> None:
        """Close `workers` first: that is what interrupts a reindex."""
        self._decoders.close()
        for job in self._jobs:
            job.stop()
        self.ledger.generations.close()
        self.ledger.catalogue.close()

    def _tidy(self) -> None:
        self._monitor.sample()
        if self.is_my_turn("tidying"):
            self.ledger.finish_deletes()
            self.ledger.gateways.forget_the_dead()

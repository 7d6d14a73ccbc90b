"""Building the next generation from the blob store, beside the live one.

Its progress is simply what the next generation already holds, so after a crash it goes on from there.
"""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from edgewise.analysis.profiles import PROFILES, default_parameters, make_recipe
from edgewise.analysis.recipe import Recipe
from edgewise.engine.generations import Generation
from edgewise.engine.ledger import Ledger
from edgewise.engine.local_pipeline import analyse
from edgewise.errors import EdgewiseError, InvalidInputError, NotFoundError, UnavailableError
from edgewise.runtime.workers import Workers
from edgewise.store.catalogue import Selection, set_document
from edgewise.v1.image_pb2 import STATE_SEARCHABLE, Image
from edgewise.v1.pipeline_pb2 import Picture
from edgewise.v1.status_pb2 import ReindexStatus

#: Long enough for any query, on any replica, to be done with the old generation.
RETIREMENT_SECONDS = 30
_FEW = 8


class Reindexer:
    def __init__(self, ledger: Ledger, workers: Workers, is_my_turn: Callable[[], bool]) -> None:
        self._ledger = ledger
        self._generations = ledger.generations
        self._workers = workers
        self._is_my_turn = is_my_turn
        self._arrived: list[Image] | None = None
        self._done = 0
        self._reported_at = 0.0
        ledger.observers.append(self._note_arrivals)

    def begin(self, profile: str, parameters: Mapping[str, Any]) -> Recipe:
        """What the caller does not change stays as it is in an unfinished reindex, or else in the index."""
        current = Recipe.from_json(self._generations.in_use()[-1].recipe_json)
        profile = profile or current.profile
        defaults = default_parameters(profile) if profile in PROFILES else {}
        kept = {name: value for name, value in current.parameters.items() if name in defaults}
        recipe = make_recipe(profile, kept | dict(parameters), self._generations.model_folders)
        self._generations.begin_next(recipe)
        self._report()
        return recipe

    def progress(self) -> ReindexStatus | None:
        for generation in self._generations.in_use()[1:]:
            report = self._ledger.catalogue.document("index", "reindex")
            status = ReindexStatus.FromString(report.value if report else b"")
            status.profile = Recipe.from_json(generation.recipe_json).profile
            status.total = max(status.done, self._ledger.catalogue.count(Selection((STATE_SEARCHABLE,))))
            return status
        return None

    def advance(self) -> None:
        """Finish the reindex, if there is one, and clear away the generations that it left behind."""
        for generation in self._generations.in_use()[1:]:
            if self._is_my_turn():
                try:
                    self._build(generation)
                except EdgewiseError as error:
                    self._report(str(error))
                    raise
                finally:
                    self._arrived, self._done = None, 0
        if (retired := self._generations.retired_for(RETIREMENT_SECONDS)) and self._is_my_turn():
            self._ledger.repair()  # another replica may have written to the old one as the pointer moved
            self._generations.drop(retired)

    def _build(self, generation: Generation) -> None:
        with self._ledger.writing:
            self._arrived = []
        for checked, missing in self._ledger.missing_from(generation):
            self._done += checked - len(missing)
            self._fill(generation, missing)
        # Catch up with what arrived meanwhile. The last few, or a flood that outruns us, make writers wait.
        backlog = float("inf")
        while _FEW < len(self._arrived) < backlog:
            with self._ledger.writing:
                arrived, self._arrived = self._arrived, []
            backlog = len(arrived)
            self._fill(generation, arrived)
        with self._ledger.writing:
            self._fill(generation, self._arrived)
            switched = self._generations.switch_to(generation)
        if switched:
            self._ledger.repair()  # an image that the new recipe cannot take fails openly, with its reason

    def _fill(self, generation: Generation, images: Sequence[Image]) -> None:
        under_way: deque[Future[Picture]] = deque()
        for image in images:
            with suppress(NotFoundError):
                picture = Picture(
                    image=image, jpeg=self._ledger.pictures.working(image), recipe=generation.recipe_json
                )
                picture.image.live = False  # old frames must not pass ahead of new ones
                under_way.append(analyse(self._workers, picture, self._generations.model_folders))
            if len(under_way) > 2 * self._workers.count:
                self._store(generation, under_way.popleft())
        for result in under_way:
            self._store(generation, result)

    def _store(self, generation: Generation, result: Future[Picture]) -> None:
        with suppress(InvalidInputError):
            self._ledger.store(generation, [result.result()], STATE_SEARCHABLE)
        self._done += 1
        if time.monotonic() - self._reported_at > 0.5:
            if not self._is_my_turn() or generation not in self._generations.in_use():
                raise UnavailableError("another reindex has taken over")
            self._report()

    def _note_arrivals(self, _: Generation, images: Sequence[Image]) -> None:
        if self._arrived is not None:
            self._arrived.extend(images)

    def _report(self, error: str = "") -> None:
        report = ReindexStatus(done=self._done, error=error).SerializeToString()
        set_document(self._ledger.catalogue, "index", "reindex", report)
        self._reported_at = time.monotonic()

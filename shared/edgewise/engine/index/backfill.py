"""Computing, from the blob store, the families that a generation lacks for parts that are searchable."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path

from edgewise.analysis.stages import STAGES, analyse, families_of, run_stages
from edgewise.engine.index.generation import Generation
from edgewise.engine.index.writer import ResultWriter, record_failure
from edgewise.errors import InvalidInputError, NotFoundError, RecipeError
from edgewise.protocol.filters import All, AnyOf
from edgewise.runtime.workers import Workers
from edgewise.store.blobs.pictures import Pictures
from edgewise.store.catalogue.database import Catalogue, Tables
from edgewise.v1.image_pb2 import STATE_SEARCHABLE, Image
from edgewise.v1.pipeline_pb2 import Picture

_PAGE = 200
_MANY_LOST = 100
_WRITTEN_TOGETHER = 8


class Backfill:
    def __init__(
        self,
        catalogue: Catalogue,
        pictures: Pictures,
        writer: ResultWriter,
        workers: Workers,
        model_folders: tuple[Path, ...],
        generation: Generation,
        on_progress: Callable[[int, int], None],
    ) -> None:
        self._catalogue = catalogue
        self._pictures = pictures
        self._writer = writer
        self._workers = workers
        self._model_folders = model_folders
        self._generation = generation
        self._on_progress = on_progress
        self._kinds = {layer: family.kinds for family, layer in generation.layers.items()}
        #: Why each of these keys could not be analysed.
        self._failures: dict[str, str] = {}
        self._has_read_any = False
        #: After the first run, only parts with a later event can lack anything.
        self._since_event: int | None = None
        kinds = sorted({kind for each in self._kinds.values() for kind in each})
        with catalogue.reading() as tables:
            self.total = tables.parts.count(All([AnyOf("state", [STATE_SEARCHABLE]), AnyOf("kind", kinds)]))
            self.done = max(0, self.total - tables.records.count_lacking(self._kinds))

    def run(self) -> int:
        """One pass, which counts the parts that it found."""
        with self._catalogue.reading() as tables:
            head = tables.events.head()
        before, under_way = self.done, deque[tuple[str, Future[Picture]]]()
        for picture in self._lacking():
            under_way.append((picture.image.key, self._analysed(picture)))
            if len(under_way) >= _WRITTEN_TOGETHER + 2 * self._workers.count:
                self._store([under_way.popleft() for _ in range(_WRITTEN_TOGETHER)])
        self._store(list(under_way))
        self._since_event = head
        return self.done - before

    def conclude(self, tables: Tables) -> bool:
        """Whether nothing is lacking any more.

        If so, the parts that could not be analysed fail, with the reason.
        """
        lacking = tables.records.lacking(self._kinds, len(self._failures) + 1, since_event=self._since_event)
        if any(part.image.key not in self._failures for part in lacking):
            return False
        for key, part in tables.parts.by_key(list(self._failures)).items():
            record_failure(tables, part.image, self._failures[key], "reindex")
        return True

    def _analysed(self, picture: Picture) -> Future[Picture]:
        if picture.jpeg:
            return analyse(self._workers, picture, self._model_folders, STAGES[-1:])
        result: Future[Picture] = Future()
        result.set_result(run_stages(picture, STAGES[-1:], self._model_folders))
        return result

    def _lacking(self) -> Iterator[Picture]:
        after = 0
        while True:
            with self._catalogue.reading() as tables:
                parts = tables.records.lacking(self._kinds, _PAGE, after, self._since_event)
                records = tables.records.get([part.image.key for part in parts], list(self._kinds))
            if not parts:
                return
            after = parts[-1].sequence
            for image in (part.image for part in parts if part.image.key not in self._failures):
                try:
                    yield self._message(image, records.get(image.key, {}))
                except NotFoundError as error:
                    self._failures[image.key] = str(error)
                    self._doubt_the_store()
                else:
                    self._has_read_any = True

    def _doubt_the_store(self) -> None:
        """Failing every part for a wrong or empty blob store would cost an index that still answers."""
        lost = len(self._failures)
        if not (self.done or self._has_read_any) and lost >= min(max(self.total, 2), _MANY_LOST):
            raise RecipeError(
                f"none of the first {lost} stored pictures can be read, so the index stays as it is: "
                "put the blob store back, or delete those images"
            )

    def _message(self, image: Image, records: dict[str, bytes]) -> Picture:
        """It asks for whole collections, since a point is written whole, and brings what the others hold."""
        generation = self._generation
        picture = Picture(
            image=image, recipe=generation.recipe_json, features=self._pictures.keypoints(image)
        )
        picture.image.live = False  # old frames must not pass ahead of new ones
        for together in generation.by_collection.values():
            layers = {
                family.name: generation.layers[family] for family in together if image.kind in family.kinds
            }
            if records.keys() >= set(layers.values()):
                picture.features.MergeFromString(b"".join(records[layer] for layer in layers.values()))
            else:
                picture.families.extend(layers)
        if any(family.reads_pixels for family in families_of(picture, generation.recipe)):
            picture.jpeg = self._pictures.working(image)
        return picture

    def _store(self, results: list[tuple[str, Future[Picture]]]) -> None:
        analysed = []
        for key, result in results:
            try:
                analysed.append(result.result())
            except InvalidInputError as error:
                self._failures[key] = str(error)
        self._writer.fill_in(self._generation, analysed)
        self.done += len(results)
        self._on_progress(self.done, self.total)

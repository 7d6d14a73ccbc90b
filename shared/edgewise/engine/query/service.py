"""The search service: queries, and reading what the index holds."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from edgewise.analysis.feature import Analysis
from edgewise.analysis.profiles import views
from edgewise.engine.index.generation import Generation
from edgewise.engine.index.generations import Generations
from edgewise.engine.index.integrity import Integrity
from edgewise.engine.index.management import Management
from edgewise.engine.index.reindex import Reindexer
from edgewise.engine.index.status import Monitor
from edgewise.engine.query.embeddings import stored_embeddings
from edgewise.engine.query.gallery import StoredGallery
from edgewise.engine.query.hits import best_hits, find_matches, fit_boxes, mark_sure
from edgewise.engine.query.ranking import Ranking, page_of
from edgewise.engine.query.reader import QueryReader, analysis_of, stored_image
from edgewise.engine.query.streams import Streams
from edgewise.engine.query.tracks import get_track, list_tracks
from edgewise.errors import EdgewiseError, InvalidInputError, NotFoundError, OverloadedError, UnavailableError
from edgewise.imaging.working import decode_working, encode_jpeg, shrink
from edgewise.protocol import limits
from edgewise.protocol.filters import All, AnyOf, parse_filter
from edgewise.protocol.modes import mode_of
from edgewise.retrieval.method import Match
from edgewise.retrieval.modes import sure_from
from edgewise.runtime import metrics
from edgewise.runtime.arithmetic import on_one_thread
from edgewise.runtime.workers import available_cores
from edgewise.store.blobs.pictures import Pictures
from edgewise.store.catalogue.database import Catalogue
from edgewise.v1 import search_pb2 as pb
from edgewise.v1.image_pb2 import KIND_PICTURE, STATE_FAILED, STATE_PENDING, STATE_SEARCHABLE, Filter
from edgewise.v1.query_pb2 import Hit
from edgewise.vision.arrays import Array

_MENDING_SECONDS = 60


class SearchService:
    def __init__(
        self,
        catalogue: Catalogue,
        pictures: Pictures,
        generations: Generations,
        integrity: Integrity,
        reader: QueryReader,
        reindexer: Reindexer,
        monitor: Monitor,
        management: Management,
    ) -> None:
        self._catalogue = catalogue
        self._pictures = pictures
        self._generations = generations
        self._integrity = integrity
        self._reader = reader
        self._reindexer = reindexer
        self._monitor = monitor
        self._admitted = threading.Semaphore(limits.MAX_CONCURRENT_QUERIES)
        self._running = threading.Semaphore(available_cores() + 1)
        self._streams = Streams(pictures)
        self.list_tracks = partial(list_tracks, catalogue)
        self.get_track = partial(get_track, catalogue)
        self.check_files = management.check_files
        self.move_files = management.move_files
        self.finish_item = management.finish_item
        self.update_images = management.update_images
        self.delete_images = management.delete_images
        self.end_session = management.end_session
        self.check_session = management.check_session

    def search(self, request: pb.SearchRequest) -> pb.SearchResponse:
        query, places = request.query, page_of(request)
        if query.method:
            self._reindexer.provide_for(query)
        with (
            metrics.QUERY_SECONDS.labels(mode_of(query)).time(),
            self._admission(),
            self._integrity.checked(),
        ):
            wanted, query = parse_filter(query.filter), self._reader.resolved(query)
            generation = self._whole_generation()
            gallery = StoredGallery(generation, wanted)
            analysis = analysis_of(query, generation.recipe, self._reader.known_features(request.query))
            if request.order and not query.HasField("min_score"):
                query.min_score = sure_from(generation.recipe, mode_of(query), query.method)
            matched: dict[str, Match] = {}

            def find(within: StoredGallery, depth: int, count: int) -> list[Hit]:
                with self._running:
                    matches = find_matches(query, analysis, within, depth)
                    matches = self._streams.widen(query, analysis, within, matches, depth)
                matched.update((match.id, match) for match in matches if match.id not in matched)
                return best_hits(matches, count, self._catalogue)

            hits = Ranking(find, request.fold).page(gallery, request.order, places)
            mark_sure(hits, query, analysis)
            if request.without_boxes:
                for hit in hits:
                    hit.ClearField("box")
            else:
                with self._running:
                    fit_boxes(hits, list(matched.values()), query, analysis, gallery)
            return pb.SearchResponse(hits=hits)

    def get_image(self, request: pb.GetImageRequest) -> pb.GetImageResponse:
        for _ in self._catalogue.changes(min(limits.MAX_WAIT_SECONDS, request.wait_seconds)):
            if (image := stored_image(self._catalogue, request.id)).state != STATE_PENDING:
                break
        return pb.GetImageResponse(image=image)

    def get_picture(self, request: pb.GetPictureRequest) -> pb.GetPictureResponse:
        image = stored_image(self._catalogue, request.id)
        if request.view == "original":
            if not image.has_original:
                raise NotFoundError(f"the index keeps only the working image of {image.id}")
            return pb.GetPictureResponse(data=self._pictures.original(image))
        jpeg = self._pictures.working(image)
        if not request.view and not request.side:
            return pb.GetPictureResponse(data=jpeg)
        pixels = self._view(jpeg, request.view) if request.view else decode_working(jpeg)
        return pb.GetPictureResponse(
            data=encode_jpeg(shrink(pixels, request.side) if request.side else pixels)
        )

    def get_preview(self, request: pb.GetPreviewRequest) -> pb.GetPreviewResponse:
        with self._admission():
            pixels, width, height = self._reader.preview(request.data)
        return pb.GetPreviewResponse(jpeg=encode_jpeg(pixels), width=width, height=height)

    def get_embeddings(self, request: pb.GetEmbeddingsRequest) -> pb.GetEmbeddingsResponse:
        with self._admission(), self._integrity.checked():
            return stored_embeddings(self._whole_generation(), list(request.ids), request.family)

    def list_images(self, request: pb.ListImagesRequest) -> pb.ListImagesResponse:
        size = limits.within("the page size", request.page_size or 100, limits.MAX_RESULTS)
        wanted = _listed(request.state or STATE_SEARCHABLE, request.filter)
        if request.name:
            wanted &= AnyOf("name", [request.name])
        with self._catalogue.reading() as tables:
            parts = tables.parts.page(wanted, size + 1, _sequence(request.page_token))
        token = str(parts[size - 1].sequence) if parts[size:] else ""
        return pb.ListImagesResponse(images=[part.image for part in parts[:size]], next_page_token=token)

    def list_duplicates(self, request: pb.ListDuplicatesRequest) -> pb.ListDuplicatesResponse:
        from edgewise.retrieval.duplicates import find_duplicates  # no search should wait for it to load

        with self._admission(), self._integrity.checked():
            gallery = StoredGallery(self._whole_generation(), parse_filter(request.filter))
            with self._catalogue.reading() as tables:
                keys = tables.parts.keys(_listed(STATE_SEARCHABLE, request.filter))
                images = [part.image for part in tables.parts.by_key(keys).values()]
                several = {image.item_id for image in images if image.page or image.HasField("clip_seconds")}
                digests = {id: item.digest for id, item in tables.items.get(list(several)).items()}
            with on_one_thread():
                groups = find_duplicates(images, gallery, digests)
        response = pb.ListDuplicatesResponse()
        for group in groups:
            response.groups.add(
                images=[copy.image for copy in group], similarities=[copy.similarity for copy in group]
            )
        return response

    def get_status(self, request: pb.GetStatusRequest) -> pb.GetStatusResponse:
        with suppress(EdgewiseError):  # whatever is in its way, the status must get through
            self._integrity.check()
        progress = self._reindexer.progress()  # first, so that once it is over the recipe is the new one
        status = self._monitor.status()
        if progress:
            status.reindex.CopyFrom(progress)
        return pb.GetStatusResponse(status=status)

    def reindex(self, request: pb.ReindexRequest) -> pb.ReindexResponse:
        recipe = self._reindexer.begin(request.profile, dict(request.parameters.items()))
        return pb.ReindexResponse(recipe_id=recipe.id)

    def _whole_generation(self) -> Generation:
        """An answer from an index that has lost features would be wrong in silence."""
        deadline = time.monotonic() + _MENDING_SECONDS
        while (pointer := self._generations.pointer()).mending:
            if isinstance(fault := self._reindexer.fault, OverloadedError):  # waiting makes no room on a disk
                raise OverloadedError(f"the index has lost vectors, and cannot make them again: {fault}")
            if time.monotonic() > deadline:
                raise UnavailableError(
                    "the index had lost vectors, which are being made again: "
                    "`edgewise reindex` waits for that, and shows its progress"
                )
            time.sleep(0.1)
        return self._generations.of(pointer.active)

    def _view(self, jpeg: bytes, name: str) -> Array:
        recipe = self._generations.active().recipe
        if name not in views(recipe):
            raise InvalidInputError(f"no view is called {name!r}: choose from {', '.join(views(recipe))}")
        with self._admission(), self._running:
            return views(recipe)[name](Analysis(jpeg, recipe))

    @contextmanager
    def _admission(self) -> Iterator[None]:
        if not self._admitted.acquire(blocking=False):
            raise OverloadedError(
                f"{limits.MAX_CONCURRENT_QUERIES} queries are under way already: try again shortly"
            )
        try:
            yield
        finally:
            self._admitted.release()


def _listed(state: int, wanted: Filter) -> All:
    """Whole pictures stand for their crops, but any part may be pending or have failed."""
    if state not in (STATE_SEARCHABLE, STATE_PENDING, STATE_FAILED):
        raise InvalidInputError("only searchable, pending and failed images can be listed")
    listed = parse_filter(wanted) & AnyOf("state", [state])
    return listed & AnyOf("kind", [KIND_PICTURE]) if state == STATE_SEARCHABLE else listed


def _sequence(page_token: str) -> int | None:
    if page_token and not (page_token.isdecimal() and len(page_token) < 19):
        raise InvalidInputError("the page token is not one that a list gave")
    return int(page_token) if page_token else None

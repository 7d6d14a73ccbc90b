"""The search service: queries, and reading and deleting what the index holds."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from edgewise.analysis.feature import Analysis
from edgewise.analysis.profiles import views
from edgewise.engine.ledger import Ledger
from edgewise.engine.queries import (
    QueryReader,
    checked_filter,
    find_matches,
    mode_of,
    stored_image,
    stored_working,
    to_hit,
)
from edgewise.engine.reindex import Reindexer
from edgewise.engine.status import Monitor
from edgewise.errors import InvalidInputError, NotFoundError, OverloadedError
from edgewise.imaging.working import decode_working, encode_jpeg, shrink
from edgewise.protocol import limits
from edgewise.protocol.ids import file_id, recorded_host
from edgewise.retrieval.folding import fold_runs
from edgewise.retrieval.gallery import StoredGallery
from edgewise.runtime import metrics
from edgewise.runtime.workers import available_cores
from edgewise.store.catalogue import Position, Selection, pages
from edgewise.v1 import search_pb2 as pb
from edgewise.v1.image_pb2 import STATE_DELETED, STATE_FAILED, STATE_PENDING, STATE_SEARCHABLE, Image
from edgewise.vision.arrays import Array

_PRESENT = (STATE_SEARCHABLE, STATE_PENDING, STATE_FAILED)
_FRAMES_TO_FOLD = 200
_TWINS = 100


class Search:
    def __init__(self, ledger: Ledger, reader: QueryReader, reindexer: Reindexer, monitor: Monitor) -> None:
        self._ledger = ledger
        self._catalogue = ledger.catalogue
        self._reader = reader
        self._reindexer = reindexer
        self._monitor = monitor
        self._admitted = threading.Semaphore(limits.MAX_CONCURRENT_QUERIES)
        self._running = threading.Semaphore(available_cores() + 1)

    def search(self, request: pb.SearchRequest) -> pb.SearchResponse:
        query, limit = (
            request.query,
            limits.within("the number of results", request.limit or 10, limits.MAX_RESULTS),
        )
        with metrics.QUERY_SECONDS.labels(mode_of(query)).time(), self._admission():
            jpeg = self._reader.working(query)
            generation = self._ledger.generations.active()
            gallery = StoredGallery(generation.vectors, query.filter)
            wanted = max(limit, _FRAMES_TO_FOLD) if request.fold else limit
            with self._running:
                matches = find_matches(query, Analysis(jpeg, generation.recipe), gallery, wanted)
            # The catalogue has the last word, and a few spares make up for images on their way in or out.
            images = self._searchable([match.id for match in matches[: wanted + 20]])
            hits = [to_hit(match, images) for match in matches if match.id in images]
            return pb.SearchResponse(hits=(fold_runs(hits, gallery) if request.fold else hits)[:limit])

    def get_image(self, request: pb.GetImageRequest) -> pb.GetImageResponse:
        wait_seconds = min(limits.MAX_WAIT_SECONDS, request.wait_seconds)
        return pb.GetImageResponse(image=stored_image(self._ledger, request.id, wait_seconds))

    def get_picture(self, request: pb.GetPictureRequest) -> pb.GetPictureResponse:
        image = stored_image(self._ledger, request.id)
        if request.view == "original":
            if not image.has_original:
                raise NotFoundError(f"the index keeps only the working image of {image.id}")
            return pb.GetPictureResponse(data=self._ledger.pictures.original(image))
        jpeg = stored_working(self._ledger, image)
        if not request.view and not request.side:
            return pb.GetPictureResponse(data=jpeg)
        pixels = self._view(jpeg, request.view) if request.view else decode_working(jpeg)
        return pb.GetPictureResponse(
            data=encode_jpeg(shrink(pixels, request.side) if request.side else pixels)
        )

    def list_images(self, request: pb.ListImagesRequest) -> pb.ListImagesResponse:
        size = limits.within("the page size", request.page_size or 100, limits.MAX_RESULTS)
        if (state := request.state or STATE_SEARCHABLE) not in _PRESENT:
            raise InvalidInputError("only searchable, pending and failed images can be listed")
        selection = Selection((state,), checked_filter(request.filter), name=request.name)
        images = self._catalogue.page(selection, size + 1, _position(request.page_token))
        token = f"{images[size - 1].version}:{images[size - 1].id}" if images[size:] else ""
        return pb.ListImagesResponse(images=images[:size], next_page_token=token)

    def list_duplicates(self, request: pb.ListDuplicatesRequest) -> pb.ListDuplicatesResponse:
        from edgewise.retrieval.duplicates import find_duplicates  # no search should wait for it to load

        selection = Selection((STATE_SEARCHABLE,), checked_filter(request.filter))
        with self._admission():
            ids = sorted(image.id for page in pages(self._catalogue, selection) for image in page)
            gallery = StoredGallery(self._ledger.generations.active().vectors, request.filter)
            groups = [list(self._searchable(group).values()) for group in find_duplicates(ids, gallery)]
        ordered = [
            sorted(group, key=lambda image: (-image.width * image.height, image.name)) for group in groups
        ]
        copies = sorted((group for group in ordered if len(group) > 1), key=lambda group: group[0].name)
        return pb.ListDuplicatesResponse(groups=[pb.DuplicateGroup(images=group) for group in copies])

    def check_files(self, request: pb.CheckFilesRequest) -> pb.CheckFilesResponse:
        limits.within("the number of files", len(request.paths) + len(request.digests), limits.MAX_IDS)
        host = recorded_host(request.host)
        images = list(self._catalogue.images([file_id(host, path) for path in request.paths]).values())
        for digest in filter(None, dict.fromkeys(request.digests)):
            images += self._catalogue.page(Selection(_PRESENT, digest=digest), _TWINS)
        files = [image for image in images if image.state != STATE_DELETED and image.HasField("file")]
        return pb.CheckFilesResponse(images=[image for image in files if image.file.host == host], host=host)

    def delete_images(self, request: pb.DeleteImagesRequest) -> pb.DeleteImagesResponse:
        limits.within("the number of ids", len(request.ids), limits.MAX_IDS)
        if bool(request.ids) == bool(request.filter.ListFields()):
            raise InvalidInputError("say what to delete: either ids, or a source, a label or a time")
        if request.ids:
            batches = iter([list(self._catalogue.images(request.ids).values())])
        else:
            batches = pages(self._catalogue, Selection(_PRESENT, checked_filter(request.filter)))
        return pb.DeleteImagesResponse(deleted=sum(map(self._ledger.delete, batches)))

    def get_status(self, request: pb.GetStatusRequest) -> pb.GetStatusResponse:
        status = self._monitor.status()
        if progress := self._reindexer.progress():
            status.reindex.CopyFrom(progress)
        return pb.GetStatusResponse(status=status)

    def reindex(self, request: pb.ReindexRequest) -> pb.ReindexResponse:
        recipe = self._reindexer.begin(request.profile, dict(request.parameters.items()))
        return pb.ReindexResponse(recipe_id=recipe.id)

    def _searchable(self, ids: Sequence[str]) -> dict[str, Image]:
        return {
            key: image
            for key, image in self._catalogue.images(ids).items()
            if image.state == STATE_SEARCHABLE
        }

    def _view(self, jpeg: bytes, name: str) -> Array:
        recipe = self._ledger.generations.active().recipe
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


def _position(page_token: str) -> Position | None:
    version, colon, image_id = page_token.partition(":")
    if page_token and not (colon and version.isdecimal() and len(version) < 19):
        raise InvalidInputError("the page token is not one that a list gave")
    return (int(version), image_id) if page_token else None

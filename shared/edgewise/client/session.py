"""The methods that `Index` and `Client` share. Both call the same `Api`, so they cannot disagree."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from edgewise.client.alerting import Alerting
from edgewise.client.arguments import (
    Filters,
    OrderName,
    QueryPicture,
    as_list,
    choices,
    make_filter,
    make_page,
    make_query,
    make_timestamp,
)
from edgewise.client.metadata import Metadata, as_text, make_metadata
from edgewise.client.notebook import Hits
from edgewise.client.originals import cut_from_file, lacking_detail
from edgewise.client.reindexing import add_detail, wait_for_reindex
from edgewise.client.results import AddResult, DuplicateGroup, Hit, ImageInfo, Track
from edgewise.errors import InvalidInputError
from edgewise.protocol.api import in_calls, listed
from edgewise.protocol.modes import ModeName
from edgewise.v1 import image_pb2, ingest_pb2, search_pb2, status_pb2

if TYPE_CHECKING:
    from edgewise.client.pruning import Pruned
    from edgewise.client.uploads import Addable
    from edgewise.sources.metadata_table import MetadataTable


_LONG_POLL_SECONDS = 5


class Session(Alerting):
    """Safe to share between threads."""

    def __len__(self) -> int:
        """The number of searchable images."""
        return self.status().searchable

    def __bool__(self) -> bool:
        return True

    def add(
        self,
        pictures: "Addable | Iterable[Addable]",
        *,
        source: str | None = None,
        labels: str | Iterable[str] = (),
        metadata: Metadata | None = None,
        table: "str | os.PathLike[str] | MetadataTable | None" = None,
        captured: datetime | None = None,
        wait: bool = True,
        on_result: Callable[[AddResult], object] = lambda _: None,
        skip_deleted: bool = False,
    ) -> list[AddResult]:
        """Add files, folders, videos, bytes or arrays, with a result for each, in order.

        A bad one fails alone. It returns once they are searchable or, with `wait=False`, safely stored.
        Labels and metadata are merged into those that a picture has. `table` is a CSV file with a row of
        them for each file. `skip_deleted` passes over the files that were deleted from the index and have
        not changed since, as a watched folder does.
        """
        from edgewise.client.adding import Adding  # a search need not load the decoders

        shared = ingest_pb2.UploadRequest(
            source=as_text(source or ""),
            labels=as_list(labels),
            metadata=make_metadata(metadata),
            capture_time=make_timestamp(captured),
            wait=wait,
        )
        return Adding(self._call, shared, on_result, skip_deleted).run(pictures, table)

    def search(
        self,
        query: QueryPicture | None = None,
        mode: ModeName | None = None,
        limit: int = 10,
        *,
        text: str | None = None,
        box: Sequence[float] | None = None,
        method: str | None = None,
        min_score: float | None = None,
        fold: bool = False,
        boxes: bool = True,
        offset: int = 0,
        order: OrderName = "score",
        **filters: Unpack[Filters],
    ) -> list[Hit]:
        """The best hits for a path, bytes, an array, a list of strokes, a stored image or its id, or `text`.

        The mode is "photo" by default, "object" with a `box` (x, y, width, height) and "sketch" for strokes.
        `method` runs one of the mode's methods alone. `fold` gives a run of near-identical frames as one hit.
        `boxes=False` leaves the boxes out, which spares a sketch's hits some milliseconds each.
        `offset` passes over that many hits. An `order` by time is of those from `min_score` up, by default
        the sure ones.
        """
        request = make_page(limit, offset, order)
        request.query.CopyFrom(make_query(query, text, mode, box, method, min_score, make_filter(filters)))
        request.fold, request.without_boxes = fold, not boxes
        self._call_with_query(query, lambda api: cut_from_file(request.query, api))
        found = self._call_with_query(query, lambda api: api.search.search(request))
        return Hits(map(Hit.of_hit, found.hits), lambda id, side: self.picture(id, side=side))

    def get(self, id: str, wait: float = 0) -> ImageInfo:
        """One image's details and outcome. While it is pending, wait up to `wait` seconds."""
        deadline = time.monotonic() + wait
        request = search_pb2.GetImageRequest(id=as_text(id))
        while True:
            request.wait_seconds = min(deadline - time.monotonic(), _LONG_POLL_SECONDS)
            image = self._call(lambda api: api.search.get_image(request)).image
            if image.state != image_pb2.STATE_PENDING or time.monotonic() >= deadline:
                return ImageInfo.of(image)

    def picture(self, id: str, view: str = "", side: int = 0) -> bytes:
        """The working image as a JPEG, an upload's "original", or what a stage saw, such as "edges"."""
        request = search_pb2.GetPictureRequest(id=as_text(id), view=view, side=side)
        return self._call(lambda api: api.search.get_picture(request)).data

    def embeddings(
        self, ids: str | ImageInfo | Iterable[str | ImageInfo], family: str = ""
    ) -> NDArray[np.float32]:
        """A unit vector for each image, in order, as N x D. `family` is "network", "text" or "regions"."""
        named = [ids] if isinstance(ids, str | ImageInfo) else ids
        wanted = as_list(each.id if isinstance(each, ImageInfo) else each for each in named)

        def fetch(some: Sequence[str]) -> NDArray[np.float32]:
            request = search_pb2.GetEmbeddingsRequest(ids=some, family=family)
            found = self._call(lambda api: api.search.get_embeddings(request))
            return np.array([each.values for each in found.embeddings], np.float32).reshape(-1, found.size)

        return np.vstack([fetch(some) for some in in_calls(wanted)] or [fetch([])])

    def images(
        self, state: Literal["searchable", "pending", "failed"] = "searchable", **filters: Unpack[Filters]
    ) -> Iterator[ImageInfo]:
        """Every image in `state`, newest first, fetched a page at a time."""
        if state not in ("searchable", "pending", "failed"):
            raise InvalidInputError(f"no state is called {state!r}: choose searchable, pending or failed")
        wanted = image_pb2.State.Value(f"STATE_{state.upper()}")
        request = search_pb2.ListImagesRequest(state=wanted, filter=make_filter(filters))
        found = listed(lambda page: self._call(lambda api: api.search.list_images(page)), request)
        return map(ImageInfo.of, found)

    def tracks(
        self, name: str | os.PathLike[str] | None = None, **filters: Unpack[Filters]
    ) -> Iterator[Track]:
        """What came and went, latest start first, fetched a page at a time.

        `name` is one clip's name, or a Path to it. `since` and `until` choose what was in view at any time
        between them.
        """
        clip = os.path.abspath(name) if isinstance(name, os.PathLike) else name or ""  # noqa: PTH100
        request = search_pb2.ListTracksRequest(filter=make_filter(filters), name=as_text(clip))

        def pages() -> Iterator[Track]:
            while True:
                page = self._call(lambda api: api.search.list_tracks(request))
                yield from map(Track.of, page.tracks)
                request.page_token = page.next_page_token
                if not request.page_token:
                    return

        return pages()

    def track(self, id: str) -> Track:
        """One track as it is now, by its id or that of any of its crops."""
        request = search_pb2.GetTrackRequest(id=as_text(id))
        return Track.of(self._call(lambda api: api.search.get_track(request)).track)

    def duplicates(self, **filters: Unpack[Filters]) -> list[DuplicateGroup]:
        """Groups of copies, such as resized, relit or cropped ones. Each starts with the best to keep."""
        request = search_pb2.ListDuplicatesRequest(filter=make_filter(filters))
        groups = self._call(lambda api: api.search.list_duplicates(request)).groups
        return list(map(DuplicateGroup.of, groups))

    def update(
        self,
        ids: str | Iterable[str] | None = None,
        *,
        add_labels: str | Iterable[str] = (),
        remove_labels: str | Iterable[str] = (),
        metadata: Metadata | None = None,
        **filters: Unpack[Filters],
    ) -> int:
        """Change labels and metadata by ids or by filter, and count the items found. Nothing is analysed.

        What is not named stays, and a value of None removes its key.
        """
        request = partial(
            search_pb2.UpdateImagesRequest,
            add_labels=as_list(add_labels),
            remove_labels=as_list(remove_labels),
            metadata=make_metadata(metadata),
        )
        requests = [request(**choice) for choice in choices(ids, filters, "update")]
        return self._call(lambda api: sum(api.search.update_images(each).updated for each in requests))

    def delete(self, ids: str | Iterable[str] | None = None, **filters: Unpack[Filters]) -> int:
        """Delete by ids or by filter, and count the images deleted. Users' files are never touched.

        The id of any frame of a video deletes the whole video.
        """
        requests = [search_pb2.DeleteImagesRequest(**choice) for choice in choices(ids, filters, "delete")]
        return self._call(lambda api: sum(api.search.delete_images(each).deleted for each in requests))

    def prune(self, *folders: str | os.PathLike[str]) -> "Pruned":
        """Delete the entries of files that are gone from `folders`."""
        from edgewise.client.pruning import prune

        return self._call(lambda api: prune(folders, api))

    def replay(self, ids: str | Iterable[str] = ()) -> int:
        """Send failed images, by default all of them, through the pipeline again."""
        request = ingest_pb2.ReplayImagesRequest(ids=as_list(ids))
        return self._call(lambda api: api.ingest.replay_images(request)).replayed

    def status(self) -> status_pb2.Status:
        return self._call(lambda api: api.search.get_status(search_pb2.GetStatusRequest())).status

    def reindex(
        self,
        profile: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        on_progress: Callable[[int, int], object] = lambda done, total: None,
    ) -> None:
        """Compute the features that this changes, or else all of them anew. Everything works meanwhile.

        Large photos that lack detail then gain it, from their files or their stored originals.
        """
        request = search_pb2.ReindexRequest(profile=profile or "")
        request.parameters.update(parameters or {})
        recipe_id = self._call(lambda api: api.search.reindex(request)).recipe_id
        wait_for_reindex(self, recipe_id, on_progress)
        add_detail(self, *self._call(lacking_detail), on_progress)

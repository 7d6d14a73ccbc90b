"""The search service's methods that change the index, or tell a client what it need not send."""

import time
from collections.abc import Sequence
from contextlib import suppress

from edgewise.engine.index.accepting import finish_item
from edgewise.engine.index.cleaner import Cleaner
from edgewise.engine.index.deleting import Cause, items_named
from edgewise.engine.index.editing import move_files, update_items
from edgewise.errors import InvalidInputError, UnavailableError
from edgewise.protocol import limits
from edgewise.protocol.details import check_details
from edgewise.protocol.filters import check_narrowing, parse_filter
from edgewise.protocol.ids import file_id, recorded_host
from edgewise.protocol.large_photos import lacks_detail
from edgewise.protocol.metadata import check_metadata
from edgewise.store.catalogue.database import Catalogue
from edgewise.store.catalogue.items import Item
from edgewise.v1 import search_pb2 as pb
from edgewise.v1.image_pb2 import STATE_FAILED, STATE_PENDING, STATE_SEARCHABLE, Filter, Image


class Management:
    def __init__(self, catalogue: Catalogue, cleaner: Cleaner) -> None:
        self._catalogue = catalogue
        self._cleaner = cleaner

    def check_files(self, request: pb.CheckFilesRequest) -> pb.CheckFilesResponse:
        for asked in (request.paths, request.digests, request.files):
            limits.within("the number of files", len(asked), limits.MAX_IDS)
        host = recorded_host(request.host)
        with self._catalogue.reading() as tables:
            items = list(tables.items.get([file_id(host, path) for path in request.paths]).values())
            items += tables.items.with_digests(list(filter(None, set(request.digests))))
            items = [
                item for item in items if item.details.HasField("file") and item.details.file.host == host
            ]
            states = tables.parts.states([item.number for item in items])
            firsts = tables.parts.get([item.id for item in items])
            deleted = tables.items.deleted_among({file_id(host, file.path): file for file in request.files})
        images = [_summary(item, states[item.number]) for item in items]
        for image in images:
            if (
                image.state == STATE_SEARCHABLE
                and image.id in firsts
                and lacks_detail(firsts[image.id].image)
            ):
                image.state = STATE_PENDING  # so its file is sent again
        return pb.CheckFilesResponse(images=images, host=host, deleted_paths=[file.path for file in deleted])

    def move_files(self, request: pb.MoveFilesRequest) -> pb.MoveFilesResponse:
        limits.within("the number of files", len(request.moves), limits.MAX_IDS)
        for move in request.moves:
            check_details(Image(name=move.name, file=move.file))
            if not move.file.path:
                raise InvalidInputError("a move needs the file's new path")
        with self._catalogue.writing() as tables:
            ids = move_files(tables, request.moves)
        self._cleaner.remove_pictures()
        self._cleaner.publish_changes()
        return pb.MoveFilesResponse(ids=ids)

    def finish_item(self, request: pb.FinishItemRequest) -> pb.FinishItemResponse:
        item = request.item
        check_details(item)
        if not item.id:
            raise InvalidInputError("say which item is finished, by its id")
        item.item_id, item.failure = item.id, item.failure[: limits.MAX_NAME_LENGTH]
        item.labels[:] = sorted(set(item.labels))
        with self._catalogue.writing() as tables:
            deleted = finish_item(tables, item, set(request.slots))
        with suppress(UnavailableError):  # the cleaner's own job does the rest
            self._cleaner.remove_pictures()
            self._cleaner.publish_changes()
        return pb.FinishItemResponse(deleted=deleted)

    def update_images(self, request: pb.UpdateImagesRequest) -> pb.UpdateImagesResponse:
        _check_choice("update", request.ids, request.filter)
        check_details(
            Image(source=request.source, labels=request.add_labels, capture_time=request.capture_time)
        )
        check_metadata(request.metadata)
        limits.within("the number of items with changes of their own", len(request.by_item), limits.MAX_IDS)
        for own in request.by_item.values():
            check_details(Image(labels=own.add_labels, metadata=own.metadata))
        with self._catalogue.writing() as tables:
            if request.ids:
                numbers = items_named(tables, list(request.ids))
            else:
                numbers = tables.parts.item_numbers(parse_filter(request.filter))
            update_items(tables, numbers, request)
        self._cleaner.publish_changes()
        return pb.UpdateImagesResponse(updated=len(numbers))

    def delete_images(self, request: pb.DeleteImagesRequest) -> pb.DeleteImagesResponse:
        _check_choice("delete", request.ids, request.filter)
        cause: Cause = "pruned" if request.pruning else "request"
        if not request.ids:
            return pb.DeleteImagesResponse(
                deleted=self._cleaner.delete_parts(parse_filter(request.filter), cause)
            )
        with self._catalogue.reading() as tables:
            numbers = items_named(tables, list(request.ids))
        return pb.DeleteImagesResponse(deleted=self._cleaner.delete_items(numbers, cause))

    def end_session(self, request: pb.EndSessionRequest) -> pb.EndSessionResponse:
        limits.within("the length of a session's name", len(request.session), limits.MAX_TAG_LENGTH)
        with self._catalogue.writing() as tables:
            ended = tables.documents.all("session")
            tables.documents.remove(
                "session", [name for name, until in ended.items() if int(until) < time.time()]
            )
            tables.documents.put("session", request.session, b"%d" % request.expire_time.seconds)
        return pb.EndSessionResponse()

    def check_session(self, request: pb.CheckSessionRequest) -> pb.CheckSessionResponse:
        with self._catalogue.reading() as tables:
            return pb.CheckSessionResponse(ended=tables.documents.get("session", request.session) is not None)


def _check_choice(action: str, ids: Sequence[str], wanted: Filter) -> None:
    limits.within("the number of ids", len(ids), limits.MAX_IDS)
    if bool(ids) == bool(wanted.ListFields()):
        raise InvalidInputError(f"say what to {action}: either ids, or a filter such as a source or a label")
    check_narrowing(wanted, action)


def _summary(item: Item, states: dict[int, int]) -> Image:
    is_whole = item.finished and STATE_PENDING not in states
    state = STATE_FAILED if STATE_FAILED in states else STATE_SEARCHABLE if is_whole else STATE_PENDING
    image = Image(id=item.id, digest=item.digest, state=state)
    image.MergeFrom(item.details)
    image.capture_time.FromMicroseconds(min(states.values(), default=0))
    return image

"""Accepting a file of several pages, as one item with a part for each page."""

import hashlib
from collections.abc import Iterator
from functools import partial
from itertools import islice

from edgewise.engine.ingest.admission import Admission, requested_image
from edgewise.engine.ingest.decoding import decoded_by
from edgewise.errors import InvalidInputError
from edgewise.imaging.decode import count_pages, decode_pages
from edgewise.imaging.formats import may_have_pages
from edgewise.imaging.working import encode_working
from edgewise.protocol.api import SearchApi
from edgewise.runtime.workers import Workers
from edgewise.store.catalogue.items import item_details
from edgewise.v1.image_pb2 import STATE_FAILED, Image
from edgewise.v1.ingest_pb2 import (
    CHANGE_FAILED,
    CHANGE_REPLACED,
    CHANGE_UNCHANGED,
    UploadRequest,
    UploadResponse,
)
from edgewise.v1.search_pb2 import FinishItemRequest

_PAGES_AT_ONCE = 16  # in one job, which gets a copy of the whole file

#: A working image, and the width and height of its page.
_Page = tuple[bytes, int, int]


def admit_whole(
    admission: Admission, search: SearchApi, request: UploadRequest, data: bytes, image: Image
) -> UploadResponse:
    """Like `Admission.admit`, with all of the file's pages. The response is for the first."""
    count = 1
    if may_have_pages(data) and not (request.partial or image.slot):
        count = _count(admission.workers, data)
    if count == 1:
        return admission.admit(request, data, image)

    request.partial, image.page = True, 1
    item = Image(id=image.item_id, digest=image.digest)
    response = admission.admit(request, data, image)
    if response.image.state == STATE_FAILED:
        return response
    slots = [""]
    try:
        for number, (jpeg, width, height) in enumerate(_later_pages(admission.workers, data, count), 2):
            part = UploadRequest(id=item.id, slot=f"page {number}", partial=True)
            part.original_width, part.original_height = width, height
            part.capture_time.CopyFrom(response.image.capture_time)
            page = requested_image(part, hashlib.sha256(jpeg).digest())
            page.MergeFrom(item_details(response.image))
            page.page = number
            admitted = admission.admit(part, jpeg, page)
            if admitted.image.state == STATE_FAILED:
                raise InvalidInputError(admitted.image.failure)
            slots.append(part.slot)
            response.later_ids.append(page.id)
            if response.change == CHANGE_UNCHANGED != admitted.change:
                response.change = CHANGE_REPLACED
    except InvalidInputError as error:  # the pages before it stay searchable
        item.failure = f"page {len(slots) + 1}: {error}"
        item.MergeFrom(item_details(response.image))
    search.finish_item(FinishItemRequest(item=item, slots=slots))
    if item.failure:
        response.change, response.image.failure = CHANGE_FAILED, item.failure
    return response


def _count(workers: Workers, data: bytes) -> int:
    try:
        return workers.submit(partial(count_pages, data)).result()
    except InvalidInputError:  # admitting it records why
        return 1


def _later_pages(workers: Workers, data: bytes, count: int) -> Iterator[_Page]:
    for first in range(1, count, _PAGES_AT_ONCE):
        pages, error = decoded_by(workers, partial(_some_pages, first), data)
        yield from pages
        if error:
            raise error


def _some_pages(first: int, data: bytes) -> tuple[list[_Page], InvalidInputError | None]:
    pages = []
    try:
        for page in islice(decode_pages(data, first=first), _PAGES_AT_ONCE):
            pages.append((encode_working(page.pixels), page.width, page.height))
    except InvalidInputError as error:
        return pages, error
    return pages, None

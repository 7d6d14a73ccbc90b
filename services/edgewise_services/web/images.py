"""Routes that add, read and delete images."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import closing
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import Field

from edgewise.client.arguments import make_timestamp
from edgewise.client.results import AddResult, ImageInfo
from edgewise.client.videos import add_uploaded_video
from edgewise.errors import InvalidInputError
from edgewise.imaging.working import WORKING_SIDE
from edgewise.sources.kinds import SNIFFED_BYTES, is_video
from edgewise.v1 import search_pb2 as pb
from edgewise.v1.image_pb2 import State
from edgewise.v1.ingest_pb2 import UploadRequest
from edgewise_services.web.answers import (
    Deleted,
    ImageDetails,
    Page,
    answer,
    csv_answer,
)
from edgewise_services.web.context import Served
from edgewise_services.web.forms import Body
from edgewise_services.web.parameters import (
    Filters,
    ListParameters,
    Parameters,
    metadata_of,
    raw_body,
)

JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}
_PIECE_BYTES = 1 << 20
_MOST_NAME_LENGTH = 150  # of a download. Its end is kept, which has the suffix

router = APIRouter(tags=["Images"])


class UploadParameters(Parameters):
    name: str = Field("", description="What to call it, usually the file's name.")
    id: str = Field("", description="By default it comes from the source, name and content.")
    source: str = Field("", description='"uploads" by default.')
    label: list[str] = Field([], description="Labels to give it.")
    metadata: str = Field("", description='A JSON object, such as {"sku":"A1","price":70}.')
    captured: str | None = Field(None, description="By default the EXIF time, or else now.")
    wait: bool = Field(True, description="Answer once it is searchable, not just safely stored.")


class PictureParameters(Parameters):
    view: str = Field("", description="What a stage saw: edges, groups, boxes, sketch, regions or objects.")
    side: int = Field(0, ge=0, le=100 * WORKING_SIDE, description="Scale it down to this longer side.")


class DeleteParameters(Filters):
    id: list[str] = Field([], description="These images, in place of a filter.", examples=["$ID"])


@router.post(
    "/images",
    name="Upload",
    summary="Add a picture or a video",
    response_model=AddResult,
    openapi_extra=raw_body("A picture or a video file.", required=True),
)
async def upload(asked: Annotated[UploadParameters, Query()], request: Request, served: Served) -> Response:
    """Sending the same picture again is harmless. One that cannot be used is refused, with the reason."""

    def messages(details: UploadRequest, body: Body) -> Iterator[UploadRequest]:
        details.size = sum(map(len, body))
        yield details
        while body:
            yield UploadRequest(data=body.popleft())

    def add(body: Body) -> AddResult:
        details = UploadRequest(
            **asked.model_dump(include={"id", "source", "wait"}),
            name=asked.name or body.file_name,
            labels=asked.label,
            metadata=metadata_of(asked.metadata),
            capture_time=make_timestamp(asked.captured),
        )
        if is_video(details.name, body.start(SNIFFED_BYTES)):
            with served.bulkheads.video_decoders:
                return add_uploaded_video(details, body.take(), served.api)
        with closing(served.api.ingest.upload(messages(details, body))) as responses:
            return AddResult.of(next(responses))

    async with served.bulkheads.uploads.body(request, asked) as body:
        result = await run_in_threadpool(add, body)
    if not result.ok:
        raise InvalidInputError(result.error)
    return answer(result)


@router.get("/images", name="ListImages", summary="List images", response_model=Page)
def list_images(asked: Annotated[ListParameters, Query()], served: Served) -> Response:
    """Newest first."""
    page = served.api.search.list_images(
        pb.ListImagesRequest(
            **asked.model_dump(include={"name", "page_size", "page_token"}),
            state=State.Value(f"STATE_{asked.state.upper()}"),
            filter=asked.filter(),
        )
    )
    images, token = [ImageInfo.of(image) for image in page.images], page.next_page_token
    if asked.format == "csv":
        return csv_answer(images, {"next-page-token": token} if token else None)
    return answer(Page(images, token or None))


@router.delete("/images", name="DeleteImages", summary="Delete images", response_model=Deleted)
def delete_images(asked: Annotated[DeleteParameters, Query()], served: Served) -> Response:
    """By ids or by filter. With neither, it is refused."""
    message = pb.DeleteImagesRequest(ids=asked.id, filter=asked.filter("delete"))
    return answer(Deleted(served.api.search.delete_images(message).deleted))


@router.get(
    "/images/{id:path}", name="GetImage", summary="Get an image's details", response_model=ImageDetails
)
def get_image(id: str, served: Served) -> Response:
    image = served.api.search.get_image(pb.GetImageRequest(id=id)).image
    return answer(ImageDetails.of(image, has_original=image.has_original))


@router.get(
    "/pictures/{id:path}",
    name="GetPicture",
    summary="Get its pixels",
    response_class=Response,
    responses=JPEG,
)
def get_picture(id: str, asked: Annotated[PictureParameters, Query()], served: Served) -> Response:
    """The working image, or what a stage saw in it, as a JPEG."""
    if asked.view == "original":
        raise InvalidInputError("an original is a download: get it from /v1/originals")
    picture = served.api.search.get_picture(pb.GetPictureRequest(id=id, view=asked.view, side=asked.side))
    return Response(picture.data, media_type="image/jpeg")


async def _until_downloaded(served: Served) -> AsyncIterator[None]:
    """An original is held in memory for as long as its download takes."""
    with served.bulkheads.downloads.place():
        yield


@router.get(
    "/originals/{id:path}",
    name="GetPicture",
    summary="Download its original",
    response_class=Response,
    dependencies=[Depends(_until_downloaded)],
)
def get_original(id: str, served: Served) -> Response:
    """An upload's bytes as they arrived. A file indexed from a folder has none here."""
    image = served.api.search.get_image(pb.GetImageRequest(id=id)).image
    data = served.api.search.get_picture(pb.GetPictureRequest(id=id, view="original")).data
    name = quote(re.split(r"[/\\]", image.name)[-1][-_MOST_NAME_LENGTH:] or "picture", safe="")
    # Anything may hide behind a picture's header, so no browser gets to interpret it.
    headers = {
        "content-disposition": f"attachment; filename*=UTF-8''{name}",
        "content-security-policy": "default-src 'none'; sandbox",
        "content-length": str(len(data)),
    }
    pieces = (data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES))
    return StreamingResponse(pieces, media_type="application/octet-stream", headers=headers)

"""Routes that compare images: search, copies and vectors."""

from base64 import b64encode
from collections import deque
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from edgewise.client.arguments import OrderName, make_page
from edgewise.client.results import DuplicateGroup, Hit
from edgewise.protocol.limits import MAX_RESULTS
from edgewise.v1 import search_pb2 as pb
from edgewise_services.web.answers import (
    Duplicates,
    Embeddings,
    Hits,
    Preview,
    answer,
    csv_answer,
)
from edgewise_services.web.context import Served
from edgewise_services.web.forms import Body
from edgewise_services.web.parameters import (
    QUERY_BODY,
    Filters,
    Parameters,
    QueryParameters,
    Tabular,
    raw_body,
)

router = APIRouter(tags=["Images"])


class SearchParameters(Tabular, QueryParameters):
    limit: int = Field(10, ge=1, le=MAX_RESULTS)
    offset: int = Field(0, ge=0, description="Pass over this many hits. A short page is the last.")
    order: OrderName = Field(
        "score", description="By time, it gives the sure hits, or those from `min_score` up."
    )
    fold: bool = Field(False, description="Give a run of near-identical frames as one hit.")


class DuplicateParameters(Tabular, Filters):
    pass


class EmbeddingParameters(Parameters):
    id: list[str] = Field(description="The images, in order.", examples=["$ID"])
    family: str = Field("", description="network, text or regions: by default the first that the index has.")


@router.post("/search", name="Search", summary="Search", response_model=Hits, openapi_extra=QUERY_BODY)
async def search(asked: Annotated[SearchParameters, Query()], request: Request, served: Served) -> Response:
    """The best hits for a photo, an object or a sketch. A box is in the upright original's pixels."""

    def find(body: deque[bytes]) -> Response:
        message = make_page(asked.limit, asked.offset, asked.order)
        message.MergeFrom(pb.SearchRequest(query=asked.query(body), fold=asked.fold))
        hits = [Hit.of_hit(hit) for hit in served.api.search.search(message).hits]
        return csv_answer(hits) if asked.format == "csv" else answer(Hits(hits))

    async with served.bulkheads.queries.body(request, asked) as body:
        return await run_in_threadpool(find, body)


@router.post(
    "/preview",
    name="GetPreview",
    summary="See a file as a search would",
    response_model=Preview,
    openapi_extra=raw_body("A picture file, or an SVG.", required=True),
)
async def get_preview(request: Request, served: Served) -> Response:
    """An upright JPEG in Base64, and the size that a search's `box` refers to. Nothing is stored."""

    def read(body: Body) -> Response:
        preview = served.api.search.get_preview(pb.GetPreviewRequest(data=b"".join(body)))
        return answer(Preview(b64encode(preview.jpeg).decode(), preview.width, preview.height))

    async with served.bulkheads.queries.body(request, Parameters()) as body:
        return await run_in_threadpool(read, body)


@router.get("/duplicates", name="ListDuplicates", summary="Find copies", response_model=Duplicates)
def list_duplicates(asked: Annotated[DuplicateParameters, Query()], served: Served) -> Response:
    """Groups of copies, such as resized, relit, turned or cropped ones. Each starts with the best to keep."""
    groups = served.api.search.list_duplicates(pb.ListDuplicatesRequest(filter=asked.filter())).groups
    copies = [DuplicateGroup.of(group) for group in groups]
    return csv_answer(copies) if asked.format == "csv" else answer(Duplicates([*copies]))


@router.get("/embeddings", name="GetEmbeddings", summary="Get images' vectors", response_model=Embeddings)
def get_embeddings(asked: Annotated[EmbeddingParameters, Query()], served: Served) -> Response:
    """A vector of length 1 for each image."""
    found = served.api.search.get_embeddings(pb.GetEmbeddingsRequest(ids=asked.id, family=asked.family))
    return answer(Embeddings(found.family, [list(each.values) for each in found.embeddings]))

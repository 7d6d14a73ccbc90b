"""The route that changes items' labels and metadata."""

from collections import deque
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError

from edgewise.client.metadata import make_metadata
from edgewise.v1.search_pb2 import UpdateImagesRequest
from edgewise_services.web.answers import Updated, answer
from edgewise_services.web.context import Served
from edgewise_services.web.parameters import Filters, Parameters, json_body
from edgewise_services.web.refusals import invalid_body

router = APIRouter(tags=["Images"])


class Changes(Parameters):
    ids: list[str] = []  # noqa: RUF012 (pydantic copies it)
    add_labels: list[str] = []  # noqa: RUF012
    remove_labels: list[str] = []  # noqa: RUF012
    metadata: dict[str, Any] = {}  # noqa: RUF012


@router.patch(
    "/images",
    name="UpdateImages",
    summary="Change labels and metadata",
    response_model=Updated,
    openapi_extra=json_body(
        "JSON with any of `ids`, `add_labels`, `remove_labels` and `metadata`, where null removes a key.",
        {"ids": ["$ID"], "add_labels": ["sale"], "metadata": {"price": 60}},
    ),
)
async def update_images(asked: Annotated[Filters, Query()], request: Request, served: Served) -> Response:
    """By the ids in the body, or by a filter. What is not named stays, and nothing is analysed again."""

    def update(body: deque[bytes]) -> Response:
        try:
            changes = Changes.model_validate_json(b"".join(body))
        except ValidationError as error:
            raise invalid_body(error) from None
        message = UpdateImagesRequest(
            **changes.model_dump(exclude={"metadata"}),
            metadata=make_metadata(changes.metadata),
            filter=asked.filter("update"),
        )
        return answer(Updated(served.api.search.update_images(message).updated))

    async with served.bulkheads.queries.body(request) as body:
        return await run_in_threadpool(update, body)

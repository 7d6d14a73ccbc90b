"""Routes for the index as a whole."""

import json
from typing import Annotated

from fastapi import APIRouter, Query, Response
from google.protobuf.json_format import MessageToDict
from pydantic import Field

from edgewise.errors import InvalidInputError
from edgewise.v1.ingest_pb2 import ReplayImagesRequest
from edgewise.v1.search_pb2 import GetStatusRequest, ReindexRequest
from edgewise_services.web.answers import Reindexing, Replayed, Status, answer
from edgewise_services.web.context import Served
from edgewise_services.web.parameters import Parameters

router = APIRouter(tags=["Index"])


class ReplayParameters(Parameters):
    id: list[str] = Field([], description="By default, every failed image.")


class ReindexParameters(Parameters):
    profile: str = Field("", description="By default the index's own.")
    parameters: str = Field("{}", description='Recipe parameters to change, as JSON: {"edges.side":320}.')


@router.get("/status", name="GetStatus", summary="Get counts, stages and cameras", response_model=Status)
def get_status(served: Served) -> Response:
    status = served.api.search.get_status(GetStatusRequest()).status
    fields = MessageToDict(
        status, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    return answer(Status(**fields))


@router.post("/replay", name="ReplayImages", summary="Try failed images again", response_model=Replayed)
def replay_images(asked: Annotated[ReplayParameters, Query()], served: Served) -> Response:
    """Those that could not be decoded must be added again instead."""
    return answer(Replayed(served.api.ingest.replay_images(ReplayImagesRequest(ids=asked.id)).replayed))


@router.post("/reindex", name="Reindex", summary="Build the index anew", response_model=Reindexing)
def reindex(asked: Annotated[ReindexParameters, Query()], served: Served) -> Response:
    """It answers at once. The status tells its progress, and everything works meanwhile."""
    message = ReindexRequest(profile=asked.profile)
    try:
        message.parameters.update(json.loads(asked.parameters))
    except (ValueError, AttributeError, OverflowError, RecursionError):
        raise InvalidInputError('parameters: give a JSON object, such as {"edges.side":320}') from None
    return answer(Reindexing(served.api.search.reindex(message).recipe_id))

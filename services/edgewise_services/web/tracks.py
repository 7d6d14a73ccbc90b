"""Routes for what came and went."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from edgewise.client.results import Track
from edgewise.protocol.limits import MAX_RESULTS
from edgewise.v1 import search_pb2 as pb
from edgewise_services.web.answers import answer
from edgewise_services.web.context import Served
from edgewise_services.web.parameters import Filters

router = APIRouter(tags=["Tracks"])


class TrackParameters(Filters):
    name: str = Field("", description="Only the tracks of the clip with exactly this name.")
    page_size: int = Field(100, ge=1, le=MAX_RESULTS)
    page_token: str = Field("", description="The `next_page_token` of the page before.")


@dataclass(frozen=True)
class Tracks:
    tracks: list[Track]
    next_page_token: str | None


@router.get("/tracks", name="ListTracks", summary="List tracks", response_model=Tracks)
def list_tracks(asked: Annotated[TrackParameters, Query()], served: Served) -> Response:
    """What was in view at any time between `since` and `until`, latest start first."""
    request = pb.ListTracksRequest(
        filter=asked.filter(), name=asked.name, page_size=asked.page_size, page_token=asked.page_token
    )
    page = served.api.search.list_tracks(request)
    return answer(Tracks([Track.of(track) for track in page.tracks], page.next_page_token or None))


@router.get("/tracks/{id}", name="GetTrack", summary="Get one track", response_model=Track)
def get_track(id: str, served: Served) -> Response:
    """By its own id, or that of any of its crops."""
    return answer(Track.of(served.api.search.get_track(pb.GetTrackRequest(id=id)).track))

"""Listing what came and went."""

import re

from edgewise.errors import InvalidInputError, NotFoundError
from edgewise.protocol import limits
from edgewise.protocol.filters import AnyOf, parse_filter
from edgewise.store.catalogue.database import Catalogue
from edgewise.v1 import search_pb2 as pb
from edgewise.v1.image_pb2 import Filter


def list_tracks(catalogue: Catalogue, request: pb.ListTracksRequest) -> pb.ListTracksResponse:
    size = limits.within("the page size", request.page_size or 100, limits.MAX_RESULTS)
    if request.page_token and not re.fullmatch(r"-?[0-9]{1,18}_[0-9]{1,18}", request.page_token):
        raise InvalidInputError("the page token is not one that a list gave")
    before = [int(number) for number in request.page_token.split("_") if number]
    parse_filter(given := request.filter)
    span = (
        given.since_time.ToMicroseconds() if given.HasField("since_time") else None,
        given.until_time.ToMicroseconds() if given.HasField("until_time") else None,
    )
    timeless = Filter()
    timeless.CopyFrom(given)
    timeless.ClearField("since_time")
    timeless.ClearField("until_time")
    wanted = parse_filter(timeless)
    if request.name:
        wanted &= AnyOf("name", [request.name])
    with catalogue.reading() as tables:
        found = tables.tracks.page(wanted, span, size + 1, before)
        tracks = [tables.tracks.whole(frame) for _, frame in found[:size]]
    token = f"{found[size - 1][0]}_{found[size - 1][1].sequence}" if found[size:] else ""
    return pb.ListTracksResponse(tracks=tracks, next_page_token=token)


def get_track(catalogue: Catalogue, request: pb.GetTrackRequest) -> pb.GetTrackResponse:
    with catalogue.reading() as tables:
        part = tables.parts.get([request.id]).get(request.id)
        if frame := part and tables.tracks.frame_of(part.image):
            return pb.GetTrackResponse(track=tables.tracks.whole(frame))
    raise NotFoundError(f"the index has no track with the id {request.id[: limits.MAX_TAG_LENGTH]!r}")

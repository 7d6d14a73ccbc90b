"""What a receiver is told of a match."""

import base64
from contextlib import suppress
from urllib.parse import quote

from edgewise.client.results import AlertMatch
from edgewise.errors import NotFoundError
from edgewise.protocol.api import SearchApi
from edgewise.v1 import alert_pb2
from edgewise.v1.search_pb2 import GetPictureRequest
from edgewise_services.runtime.text import as_json


def message_id(match: alert_pb2.AlertMatch) -> str:
    """The same on every attempt. The time tells it from the matches of other indexes."""
    return f"msg_{match.match_time.ToMicroseconds()}_{match.cursor}"


class Messages:
    """`url` is where receivers reach the HTTP API, if that is known."""

    def __init__(self, search: SearchApi, url: str) -> None:
        self._search = search
        self.url = url.rstrip("/")

    def body(self, match: alert_pb2.AlertMatch, with_picture: bool = False) -> bytes:
        """`data` is the match as the library and /v1/matches give it."""
        result, image_id = AlertMatch.of(match), match.hit.image.id
        link = f"{self.url}/v1/pictures/{quote(image_id, safe='')}" if image_id else None
        data = vars(result) | {"picture_url": link}
        if with_picture:
            jpeg = self.picture(match)
            data["picture"] = base64.b64encode(jpeg).decode() if jpeg else None
        message = {"type": "alert.matched", "id": message_id(match), "timestamp": result.time, "data": data}
        return as_json(message).encode()

    def picture(self, match: alert_pb2.AlertMatch) -> bytes | None:
        """None once its image is deleted."""
        with suppress(NotFoundError):
            return self._search.get_picture(GetPictureRequest(id=match.hit.image.id)).data
        return None

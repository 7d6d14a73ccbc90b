"""Query strings, and the API's messages that they stand for."""

import json
import os
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from edgewise.client.arguments import make_box, make_filter, narrowing_filter
from edgewise.client.metadata import as_text, make_metadata
from edgewise.errors import InvalidInputError
from edgewise.imaging.drawings import is_stroke_file, read_strokes
from edgewise.protocol.limits import MAX_RESULTS
from edgewise.protocol.modes import ModeName, on_the_wire
from edgewise.v1.image_pb2 import Box, Filter, Value
from edgewise.v1.query_pb2 import Drawing, Query, Stroke


def _four_numbers(text: str) -> str:
    try:
        box_of(text)
    except ValueError:
        raise ValueError("give four numbers, as x,y,width,height") from None
    return text


def box_of(text: str | None) -> Box | None:
    return make_box([float(number) for number in text.split(",")] if text else None)


def metadata_of(text: str) -> dict[str, Value]:
    try:
        metadata = json.loads(text or "{}")
    except (ValueError, RecursionError):
        raise InvalidInputError('metadata: give a JSON object, such as {"price":70}') from None
    return make_metadata(metadata)


def raw_body(description: str, required: bool = False) -> dict[str, Any]:
    """For the OpenAPI document of a route that reads its own body."""
    content = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    return {"requestBody": {"description": description, "required": required, "content": content}}


def json_body(description: str, example: object) -> dict[str, Any]:
    """Like `raw_body`, for a body of JSON."""
    content = {"application/json": {"example": example}}
    return {"requestBody": {"description": description, "required": True, "content": content}}


BoxText = Annotated[str, AfterValidator(_four_numbers)]
QUERY_BODY = raw_body(
    "A picture file. A sketch may also be an SVG, or JSON strokes such as [[[0,0],[9,9]],[[9,0],[0,9]]]. "
    "Leave it out with `image` or `text`."
)


class Parameters(BaseModel):
    # A misspelt filter must not widen a search, or a delete.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Filters(Parameters):
    source: list[str] = Field([], description="Any one of these sources.")
    label: list[str] = Field([], description="All of these labels.")
    where: list[str] = Field(
        [], description='Tests of metadata or labels: price<100, sku=A1|B2, or JSON as {"price":{"lt":100}}.'
    )
    folder: list[str] = Field([], description="Files in or below any one of these absolute paths.")
    since: str | None = Field(None, description="Captured at or after, as 2026-05-31 or 2026-05-31T14:30Z.")
    until: str | None = Field(None, description="Captured before.")

    def filter(self, action: str = "") -> Filter:
        """With the `action` of a call that changes things, an empty part is refused."""
        if not all(map(os.path.isabs, self.folder)):
            raise InvalidInputError("folder: give an absolute path")
        parts = self.model_dump(include={"source", "where", "folder", "since", "until"}) | {
            "labels": self.label
        }
        given: Any = {name: part for name, part in parts.items() if part != []}
        return narrowing_filter(given, action) if action else make_filter(given)


class Tabular(Parameters):
    format: Literal["json", "csv"] = Field("json", description="CSV is safe to open in a spreadsheet.")


class ListParameters(Tabular, Filters):
    state: Literal["searchable", "pending", "failed"] = "searchable"
    name: str = Field("", description="Only images with exactly this name.")
    page_size: int = Field(100, ge=1, le=MAX_RESULTS)
    page_token: str = Field("", description="The `next_page_token` of the page before.")


class QueryParameters(Filters):
    image: str | None = Field(None, description="The id of a stored image, in place of a body.")
    text: str | None = Field(None, description="Words, in place of a body. Only the full profile reads them.")
    mode: ModeName | None = Field(
        None,
        description="By default text for words, a sketch for strokes, an object with a box, else a photo.",
    )
    box: BoxText | None = Field(None, description="The part to look for: x,y,width,height in pixels.")
    method: str = Field("", description="One of the mode's methods alone.")
    min_score: float | None = Field(None, ge=0, le=1, description="Leave out hits that score lower.")

    def query(self, body: Iterable[bytes]) -> Query:
        data = b"".join(body)
        if bool(data) + bool(self.image) + (self.text is not None) != 1:
            raise InvalidInputError(
                "send a picture as the body, name a stored one with `image`, or give `text`: one, not both"
            )
        query = Query(
            mode=on_the_wire(self.mode),
            box=box_of(self.box),
            method=self.method,
            min_score=self.min_score,
            filter=self.filter(),
        )
        if self.text is not None:
            query.text = as_text(self.text)
        elif self.image:
            query.image_id = self.image
        elif is_stroke_file(data):
            strokes = [Stroke(x=points[:, 0], y=points[:, 1]) for points in read_strokes(data) or ()]
            query.drawing.CopyFrom(Drawing(strokes=strokes))
        else:
            query.data = data
        return query

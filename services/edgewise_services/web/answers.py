"""What the routes answer with: the library's results, in the JSON that the command line prints."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel

from edgewise.client.results import Alert, AlertMatch, Copy, Hit, ImageInfo
from edgewise.client.spreadsheet import to_csv
from edgewise_services.runtime.text import as_json


def answer(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(as_json(value) + "\n", status, headers, "application/json")


def csv_answer(results: Iterable[Any], headers: Mapping[str, str] | None = None) -> Response:
    download = {"content-disposition": 'attachment; filename="edgewise.csv"', **(headers or {})}
    return Response(to_csv(results), headers=download, media_type="text/csv")


@dataclass(frozen=True)
class Embeddings:
    family: str
    embeddings: list[list[float]]


@dataclass(frozen=True)
class Hits:
    hits: list[Hit]


@dataclass(frozen=True)
class ImageDetails(ImageInfo):
    has_original: bool


@dataclass(frozen=True)
class Preview:
    jpeg: str
    width: int
    height: int


@dataclass(frozen=True)
class Page:
    images: list[ImageInfo]
    next_page_token: str | None


@dataclass(frozen=True)
class Duplicates:
    groups: list[list[Copy]]


@dataclass(frozen=True)
class Kinds:
    kinds: dict[str, str | None]
    start_bytes: int


@dataclass(frozen=True)
class Updated:
    updated: int


@dataclass(frozen=True)
class Deleted:
    deleted: int


@dataclass(frozen=True)
class Replayed:
    replayed: int


@dataclass(frozen=True)
class Reindexing:
    recipe_id: str


@dataclass(frozen=True)
class Alerts:
    alerts: list[Alert]
    cursor: int


@dataclass(frozen=True)
class Matches:
    matches: list[AlertMatch]
    cursor: int


@dataclass(frozen=True)
class Session:
    role: Literal["read", "write"]
    needs_key: bool
    max_query_bytes: int
    max_upload_bytes: int


class SourceStatus(BaseModel):
    name: str
    searchable: int


class StageStatus(BaseModel):
    name: str
    median_seconds: float
    p95_seconds: float
    lag: int | None = None


class CameraStatus(BaseModel):
    name: str
    state: str
    error: str
    owner: str
    seen: int
    unchanged: int
    skipped: int
    accepted: int
    last_frame_time: datetime | None = None


class OutputStatus(BaseModel):
    name: str
    kind: str
    state: str
    waiting: int
    error: str


class DiskStatus(BaseModel):
    free_bytes: int
    days_until_full: float | None = None


class ReindexStatus(BaseModel):
    profile: str
    done: int
    total: int
    error: str
    families: list[str]


class Status(BaseModel):
    searchable: int
    pending: int
    failed: int
    profile: str
    modes: list[str]
    recipe_id: str
    format_version: int
    sources: list[SourceStatus]
    stages: list[StageStatus]
    cameras: list[CameraStatus]
    outputs: list[OutputStatus]
    disk: DiskStatus | None = None
    reindex: ReindexStatus | None = None

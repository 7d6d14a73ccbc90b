"""Visual search for image streams: by photo, object, sketch or text.

with edgewise.Index("data") as index:
    index.add("photos/")
    hits = index.search("query.jpg", mode="object")
"""

from typing import TYPE_CHECKING

from edgewise.errors import (
    AccessError,
    EdgewiseError,
    InvalidInputError,
    LimitError,
    NotFoundError,
    OverloadedError,
    RecipeError,
    UnavailableError,
)
from edgewise.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from edgewise.client.asynchronous import AsyncClient
    from edgewise.client.index import Index
    from edgewise.client.remote import Client
    from edgewise.client.results import (
        AddResult,
        Alert,
        AlertMatch,
        Box,
        Copy,
        DuplicateGroup,
        Hit,
        ImageInfo,
        Track,
    )
    from edgewise.client.spreadsheet import to_csv
    from edgewise.client.uploads import Upload

__all__ = [
    "AccessError",
    "AddResult",
    "Alert",
    "AlertMatch",
    "AsyncClient",
    "Box",
    "Client",
    "Copy",
    "DuplicateGroup",
    "EdgewiseError",
    "Hit",
    "ImageInfo",
    "Index",
    "InvalidInputError",
    "LimitError",
    "NotFoundError",
    "OverloadedError",
    "RecipeError",
    "Track",
    "UnavailableError",
    "Upload",
    "to_csv",
]

lazy_names(
    __name__,
    {
        "client.asynchronous": ["AsyncClient"],
        "client.index": ["Index"],
        "client.remote": ["Client"],
        "client.results": [
            "AddResult",
            "Alert",
            "AlertMatch",
            "Box",
            "Copy",
            "DuplicateGroup",
            "Hit",
            "ImageInfo",
            "Track",
        ],
        "client.spreadsheet": ["to_csv"],
        "client.uploads": ["Upload"],
        "vision": ["vision"],
    },
)

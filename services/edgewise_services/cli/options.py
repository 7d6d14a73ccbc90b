"""The options that commands share, and the index that they name."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

import typer
from typer import Argument, Option

from edgewise.protocol.modes import ModeName, choose_mode

if TYPE_CHECKING:
    from edgewise.client.index import Index
    from edgewise.client.session import Session
    from edgewise_services.runtime.settings import Settings

Data = Annotated[Path | None, Option(metavar="DIR", help="The index's folder.  [default: edgewise-data]")]
Server = Annotated[str | None, Option(metavar="HOST:PORT", help="Use a server's index.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="The settings file.  [default: edgewise.toml]")]
Csv = Annotated[bool, Option("--csv", help="Print CSV that is safe to open in a spreadsheet.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

Profile = Annotated[
    Literal["classic", "deep", "full"] | None,
    Option(help="full searches by text too, and downloads 1.6 GB; deep 88 MB; classic nothing."),
]
Workers = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes for analysis.  [default: one a core]")
]
Models = Annotated[Path | None, Option(metavar="DIR", help="A folder of trained models or network weights.")]

Mode = Annotated[ModeName | None, Option(help="[default: photo, or object with --box]")]
Image = Annotated[str | None, Argument(help="A picture, a drawing, or the id of a stored image.")]
Text = Annotated[
    str | None, Option(metavar="WORDS", help="Look for what these words say, in place of a picture.")
]
Method = Annotated[str | None, Option(metavar="NAME", help="One of the mode's methods alone, such as irm.")]
Box = Annotated[str | None, Option(metavar="X,Y,W,H", help="Look for this part of the picture.")]
MinScore = Annotated[float | None, Option(min=0, max=1, metavar="S", help="Leave out hits that score lower.")]

HttpPort = Annotated[int | None, Option(metavar="N", help="For the web console.  [default: 8080]")]
Targets = Annotated[
    list[str] | None, Argument(metavar="[ID|PATH]...", help="Ids, or indexed files and folders.")
]
Values = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Give them this metadata. Repeat for more.")
]


class Filters(TypedDict):
    """Named as the library's methods take them."""

    source: Annotated[list[str] | None, Option(metavar="NAME", help="Only this source. Repeat for more.")]
    labels: Annotated[
        list[str] | None, Option("--label", metavar="LABEL", help="Only with this label. Repeat for more.")
    ]
    where: Annotated[
        list[str] | None,
        Option(metavar="TEST", help="Such as 'price<100', 'sku=A1|B2' or 'labels!=sold'. Repeat for more."),
    ]
    folder: Annotated[
        list[str] | None, Option(metavar="DIR", help="Only files in or below it. Repeat for more.")
    ]
    since: Annotated[
        str | None, Option(metavar="TIME", help="Captured at or after, as 2026-05-31 or 2026-05-31T14:30.")
    ]
    until: Annotated[str | None, Option(metavar="TIME", help="Captured before.")]


class Location(TypedDict):
    """Which index."""

    data: Data
    server: Server
    config: Config


class Pipeline(TypedDict):
    """How pictures are analysed."""

    profile: Profile
    workers: Workers
    models: Models


class Endpoints(TypedDict):
    """Where a server listens."""

    host: Annotated[
        str | None, Option(help="Where to listen. Beyond loopback it needs keys.  [default: 127.0.0.1]")
    ]
    port: Annotated[int | None, Option(metavar="N", help="For gRPC. 0 picks a free one.  [default: 50051]")]
    http_port: HttpPort
    metrics_port: Annotated[int | None, Option(metavar="N", help="For Prometheus.  [default: 9464]")]


def load_settings(config: Path | None, **flags: Any) -> "Settings":
    from edgewise_services.runtime.settings import Settings

    if flags.get("data"):
        if flags.get("server"):
            raise typer.BadParameter("give --data or --server, not both")
        flags["server"] = ""  # the flag outranks a server in the environment
    settings = Settings.load(config, **flags)
    if settings.providers:  # networks are loaded by whichever process needs them, so all inherit it
        os.environ["EDGEWISE_PROVIDERS"] = ",".join(settings.providers)
    return settings


def open_index(settings: "Settings", create: bool = False) -> "Index":
    """Only what may create an index minds the profile and parameters in the settings."""
    from edgewise.client.index import Index

    profile, parameters = (settings.profile, settings.parameters) if create else (None, None)
    return Index(
        settings.data,
        profile,
        workers=settings.workers,
        parameters=parameters,
        models=settings.models,
        create=create,
    )


def open_session(settings: "Settings", create: bool = False) -> "Session":
    if not settings.server:
        return open_index(settings, create)
    from edgewise.client.remote import Client
    from edgewise.errors import check_profile

    client = Client(settings.server, key=settings.client_key, tls=settings.client_tls)
    if create and settings.profile:
        check_profile(client.status().profile, settings.profile)
    return client


def existing(location: Location, **flags: Any) -> "Session":
    return open_session(load_settings(**location, **flags))


def four_numbers(text: str | None, option: str) -> list[float] | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(float, text.replace(",", " ").split())
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not four numbers, X,Y,W,H", param_hint=option) from None
    return [x, y, width, height]


def metadata_of(values: list[str] | None) -> dict[str, Any]:
    from edgewise.client.metadata import typed

    pairs = [text.partition("=") for text in values or ()]
    for key, equals, _ in pairs:
        if not equals:
            raise typer.BadParameter(f"{key!r} is not KEY=VALUE", param_hint="--set")
    return {key.strip(): typed(value.strip()) for key, _, value in pairs}


def mode_for(image: str | None, mode: ModeName | None) -> ModeName | None:
    """A file of strokes can only be a sketch."""
    return choose_mode(mode, is_drawing=True) if image and image.lower().endswith((".svg", ".json")) else mode

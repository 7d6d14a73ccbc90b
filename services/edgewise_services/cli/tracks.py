"""`edgewise tracks`."""

import os
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edgewise_services.cli import options
from edgewise_services.cli.output import in_view, print_json, print_table, save_picture, say

if TYPE_CHECKING:
    from edgewise.client.results import Track
    from edgewise.client.session import Session
    from edgewise.vision.arrays import Array

SHEET_TRACKS, _SHEET_COLUMNS = 200, 6


def tracks(
    clip: Annotated[str | None, Argument(help="Only the tracks of this video file.")] = None,
    limit: Annotated[int, Option(min=1, metavar="N", help="How many of the latest.")] = 100,
    sheet: Annotated[
        Path | None, Option(metavar="OUT.png", help="Also draw the tracks on one picture.")
    ] = None,
    *,
    filters: options.Filters,
    location: options.Location,
    as_json: options.Json = False,
) -> None:
    """List what came and went before cameras and in videos, latest first."""
    with options.existing(location) as session:
        found = chain.from_iterable(session.tracks(name, **filters) for name in _names_of(clip))
        shown = list(islice(found, limit))
        if as_json:
            print_json(shown)
        else:
            print_tracks(shown)
        if next(found, None):
            say(f"These are the latest {limit:,}. --limit gives more.")
        if sheet:
            save_picture(sheet, _sheet(session, shown[:SHEET_TRACKS]))
            say(f"The tracks are drawn in {sheet}")


def _names_of(clip: str | None) -> list[str | None]:
    """A file is stored under the path that it was added by, which may lead through a link."""
    if not (clip and Path(clip).exists()):
        return [clip]
    return list(dict.fromkeys([os.path.abspath(clip), os.path.realpath(clip)]))  # noqa: PTH100


def print_tracks(shown: "list[Track]") -> None:
    if not shown:
        say("There are no tracks. They come from cameras, and from videos by a camera that stands still.")
    rows = [
        (
            in_view(track),
            f"{track.path[-1].seconds:.1f} s",
            ",".join(map(str, track.box)),
            track.id,
            track.source,
            "" if track.live else track.name,
        )
        for track in shown
    ]
    print_table(["in view", "for", "box", "id", "source", "clip"], rows)


def _sheet(session: "Session", shown: "list[Track]") -> "Array":
    from edgewise.imaging.sheet import Tile, contact_sheet
    from edgewise.imaging.working import decode_working

    tiles = [
        Tile(decode_working(session.picture(track.crop_id or track.image_id)), in_view(track))
        for track in shown
    ]
    return contact_sheet(None, tiles, columns=_SHEET_COLUMNS)

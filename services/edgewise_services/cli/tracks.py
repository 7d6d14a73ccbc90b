"""`edgewise tracks`, and the drawing of a clip's tracks."""

import os
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edgewise_services.cli import options as shared
from edgewise_services.cli.output import clip_time, in_view, print_json, print_table, say
from edgewise_services.cli.searching import save_picture

if TYPE_CHECKING:
    from edgewise.client.results import Track
    from edgewise.client.session import Session
    from edgewise.vision.arrays import Array

_SHEET_TRACKS, _SHEET_COLUMNS = 200, 6


def tracks(
    clip: Annotated[str | None, Argument(help="Only the tracks of this video file.")] = None,
    limit: Annotated[int, Option(min=1, metavar="N", help="How many of the latest.")] = 100,
    sheet: Annotated[
        Path | None, Option(metavar="OUT.png", help="Also draw the tracks on one picture.")
    ] = None,
    sources: shared.Sources = None,
    labels: shared.Labels = None,
    where: shared.Where = None,
    folders: shared.Folders = None,
    since: shared.Since = None,
    until: shared.Until = None,
    data: shared.Data = None,
    server: shared.Server = None,
    config: shared.Config = None,
    as_json: shared.Json = False,
) -> None:
    """List what came and went before cameras and in videos, latest first."""
    name = os.path.realpath(clip) if clip and Path(clip).exists() else clip
    with shared.existing(data, server, config) as session:
        found = session.tracks(
            name, source=sources, labels=labels, where=where, folder=folders, since=since, until=until
        )
        shown = list(islice(found, limit))
        if as_json:
            print_json(shown)
        else:
            print_tracks(shown)
        if next(found, None):
            say(f"These are the latest {limit:,}. --limit gives more.")
        if sheet:
            save_picture(sheet, _sheet(session, shown[:_SHEET_TRACKS]))
            say(f"The tracks are drawn in {sheet}")


def draw_clip(clip: Path) -> "dict[str, Array]":
    """The paths on the clip's first frame, and each track on its best frame. No index is needed."""
    from edgewise.imaging.paths import with_paths
    from edgewise.imaging.sheet import Tile, contact_sheet
    from edgewise.imaging.working import decode_working
    from edgewise.sources.clips import read_clip

    shots = read_clip(clip)
    first, tiles, paths = next(shots), list[Tile](), []
    for shot in shots:
        if shot.track and not shot.view and len(tiles) < _SHEET_TRACKS:
            sighting, start = shot.part.sighting, shot.time - shot.part.sighting.seconds
            paths.append(
                [(step.box.x, step.box.y, step.box.width, step.box.height) for step in sighting.path]
            )
            box = sighting.box.x, sighting.box.y, sighting.box.width, sighting.box.height
            picture = with_paths(decode_working(shot.jpeg), shot.width, paths[-1:], len(paths))
            caption = f"{clip_time(start)} to {clip_time(start + sighting.path[-1].seconds)}"
            tiles.append(Tile(picture, caption, None, box, (shot.width, shot.height)))
    return {
        "paths": with_paths(decode_working(first.jpeg), first.width, paths),
        "tracks": contact_sheet(None, tiles, title=clip.name),
    }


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

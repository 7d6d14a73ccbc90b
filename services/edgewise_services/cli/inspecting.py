"""`edgewise inspect`: what each stage sees in a picture, a drawing or a video."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edgewise.errors import NotFoundError
from edgewise_services.cli import options
from edgewise_services.cli.output import clip_time, print_json, save_picture
from edgewise_services.cli.tracks import SHEET_TRACKS
from edgewise_services.runtime.text import printable

if TYPE_CHECKING:
    from edgewise.vision.arrays import Array
    from edgewise_services.runtime.settings import Settings


def inspect(
    image: Annotated[
        str, Argument(help="A picture, a video, a file of strokes (SVG or JSON), or a stored image's id.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Where the pictures go.")] = Path("inspected"),
    models: options.Models = None,
    *,
    location: options.Location,
    as_json: options.Json = False,
) -> None:
    """Draw what each stage sees: edges, groups, boxes, sketch, regions and objects, or a video's tracks."""
    pictures = _views(image, options.load_settings(**location, models=models))
    paths = {name: out / f"{name}.png" for name in pictures}
    for name, rgb in pictures.items():
        save_picture(paths[name], rgb)
    if as_json:
        print_json({name: str(path) for name, path in paths.items()})
    else:
        print(*(printable(str(path)) for path in paths.values()), sep="\n")


def _views(image: str, settings: "Settings") -> "dict[str, Array]":
    from edgewise.analysis.feature import Analysis
    from edgewise.analysis.profiles import make_recipe, views
    from edgewise.client.arguments import read_query
    from edgewise.imaging.drawings import draw_strokes, read_strokes
    from edgewise.imaging.opening import read_file
    from edgewise.imaging.working import decode_working
    from edgewise.sources.kinds import VIDEO, kind_of
    from edgewise.vision import group_strokes

    recipe = make_recipe("classic", settings.parameters, settings.model_folders)
    if not Path(image).exists():
        try:
            with options.open_session(settings) as session:
                return {
                    name or "working": decode_working(session.picture(image, name))
                    for name in ("", *views(recipe))
                }
        except NotFoundError:
            raise NotFoundError(f"{image} is neither a file nor the id of a stored image") from None
    if kind_of(image) == VIDEO:
        return _clip_views(Path(image))
    if strokes := read_strokes(read_file(Path(image))):
        return {"drawing": draw_strokes(strokes), "parts": draw_strokes(strokes, group_strokes(strokes))}
    analysis = Analysis.from_rgb(read_query(image, False, None), recipe)
    return {"working": analysis.rgb} | {name: draw(analysis) for name, draw in views(recipe).items()}


def _clip_views(clip: Path) -> "dict[str, Array]":
    """The paths on the clip's first frame, and each track on its best frame. No index is needed."""
    from edgewise.imaging.paths import with_paths
    from edgewise.imaging.sheet import Tile, contact_sheet
    from edgewise.imaging.working import decode_working
    from edgewise.sources.clips import read_clip

    shots = read_clip(clip)
    first, tiles, paths = next(shots), list[Tile](), []
    for shot in shots:
        if shot.track and not shot.view and len(tiles) < SHEET_TRACKS:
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

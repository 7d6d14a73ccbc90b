"""`edgewise inspect` and `edgewise evaluate`: how well Edgewise sees your own pictures."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edgewise.errors import InvalidInputError, NotFoundError
from edgewise_services.cli import options as shared
from edgewise_services.cli.indexing import add_with_progress
from edgewise_services.cli.output import print_json, print_table, progress
from edgewise_services.cli.searching import save_picture
from edgewise_services.cli.tracks import draw_clip
from edgewise_services.runtime.text import printable

if TYPE_CHECKING:
    from edgewise.vision.arrays import Array
    from edgewise_services.runtime.settings import Settings


def inspect(
    image: Annotated[
        str, Argument(help="A picture, a video, a file of strokes (SVG or JSON), or a stored image's id.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Where the pictures go.")] = Path("inspected"),
    models: shared.Models = None,
    data: shared.Data = None,
    server: shared.Server = None,
    config: shared.Config = None,
    as_json: shared.Json = False,
) -> None:
    """Draw what each stage sees: edges, groups, boxes, sketch, regions and objects, or a video's tracks."""
    pictures = _views(image, shared.load_settings(config, data=data, server=server, models=models))
    paths = {name: out / f"{name}.png" for name in pictures}
    for name, rgb in pictures.items():
        save_picture(paths[name], rgb)
    if as_json:
        print_json({name: str(path) for name, path in paths.items()})
    else:
        print(*(printable(str(path)) for path in paths.values()), sep="\n")


def evaluate(
    labels: Annotated[
        Path, Argument(metavar="LABELS.csv", help="Columns: path, group, role (gallery, query or both).")
    ],
    mode: shared.Mode = None,
    method: shared.Method = None,
    cutoff: Annotated[
        int, Option(min=1, max=999, metavar="K", help="The depth of precision and recall.")
    ] = 20,
    profile: shared.Profile = None,
    workers: shared.Workers = None,
    models: shared.Models = None,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Add the gallery to this index, not a temporary one.")
    ] = None,
    server: shared.Server = None,
    config: shared.Config = None,
    as_json: shared.Json = False,
) -> None:
    """Measure retrieval on your own labelled pictures: mAP, top-k, precision and recall."""
    from edgewise.retrieval import evaluation
    from edgewise.retrieval.labels import read_labels
    from edgewise.sources.folders import Scan

    pictures = read_labels(labels)
    with ExitStack() as stack:
        if not data and not server:
            data = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="edgewise-")))
        settings = shared.load_settings(
            config, data=data, server=server, profile=profile, workers=workers, models=models
        )
        session = stack.enter_context(shared.open_session(settings, create=True))
        results = add_with_progress(
            session, list(Scan(picture.path for picture in pictures if picture.in_gallery))
        )
        if not all(result.ok for result in results):
            raise InvalidInputError(f"some pictures of the gallery cannot be read: take them out of {labels}")
        step = stack.enter_context(progress("Searching", sum(picture.is_query for picture in pictures)))

        def search(path: str, limit: int) -> list[str]:
            step()
            return [hit.name for hit in session.search(path, mode, limit, method=method, boxes=False)]

        figures = evaluation.evaluate(pictures, search, cutoff)
    if as_json:
        print_json(figures)
    else:
        print_table(
            ["measure", "value"],
            [(name, value if name == "queries" else f"{value:.3f}") for name, value in figures.items()],
        )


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
            with shared.open_session(settings) as session:
                return {
                    name or "working": decode_working(session.picture(image, name))
                    for name in ("", *views(recipe))
                }
        except NotFoundError:
            raise NotFoundError(f"{image} is neither a file nor the id of a stored image") from None
    if kind_of(image) == VIDEO:
        return draw_clip(Path(image))
    if strokes := read_strokes(read_file(Path(image))):
        return {"drawing": draw_strokes(strokes), "parts": draw_strokes(strokes, group_strokes(strokes))}
    analysis = Analysis.from_rgb(read_query(image, False, None), recipe)
    return {"working": analysis.rgb} | {name: draw(analysis) for name, draw in views(recipe).items()}

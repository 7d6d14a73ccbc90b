"""`edgewise evaluate`: how well Edgewise searches your own pictures."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edgewise.errors import InvalidInputError
from edgewise_services.cli import options
from edgewise_services.cli.indexing import add_with_progress
from edgewise_services.cli.output import print_json, print_table, progress

if TYPE_CHECKING:
    pass


def evaluate(
    labels: Annotated[
        Path, Argument(metavar="LABELS.csv", help="Columns: path, group, role (gallery, query or both).")
    ],
    mode: options.Mode = None,
    method: options.Method = None,
    cutoff: Annotated[
        int, Option(min=1, max=999, metavar="K", help="The depth of precision and recall.")
    ] = 20,
    *,
    pipeline: options.Pipeline,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Add the gallery to this index, not a temporary one.")
    ] = None,
    server: options.Server = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Measure retrieval on your own labelled pictures: mAP, top-k, precision and recall."""
    from edgewise.retrieval import evaluation
    from edgewise.retrieval.labels import read_labels
    from edgewise.sources.folders import Scan

    pictures = read_labels(labels)
    with ExitStack() as stack:
        if not data and not server:
            data = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="edgewise-")))
        settings = options.load_settings(config, data=data, server=server, **pipeline)
        session = stack.enter_context(options.open_session(settings, create=True))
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

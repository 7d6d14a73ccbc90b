"""`edgewise list`, `delete` and `replay`."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from edgewise.errors import NotFoundError
from edgewise_services.cli import options
from edgewise_services.cli.output import (
    counted,
    local_time,
    metadata_text,
    print_csv,
    print_json,
    print_table,
    titled,
)

if TYPE_CHECKING:
    from edgewise.client.session import Session

_REPLAY_SECONDS = 600  # the longest wait for one image


def list_images(
    state: Annotated[Literal["searchable", "pending", "failed"], Option()] = "searchable",
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Only the newest N.")] = None,
    *,
    filters: options.Filters,
    location: options.Location,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
) -> None:
    """List the images, newest first."""
    with options.existing(location) as session:
        images = list(islice(session.images(state, **filters), limit))
    if as_json:
        print_json(images)
    elif as_csv:
        print_csv(images)
    else:
        rows = [
            (
                image.id,
                local_time(image.captured) if image.width else "",
                image.source,
                ", ".join(image.labels),
                titled(image),
                metadata_text(image),
                image.failure or "",
            )
            for image in images
        ]
        print_table(["id", "captured", "source", "labels", "name", "metadata", "failure"], rows)


def delete(
    targets: options.Targets = None,
    *,
    filters: options.Filters,
    location: options.Location,
    as_json: options.Json = False,
) -> None:
    """Remove images from the index, by id, path or filter. Your own files are never touched."""
    with options.existing(location) as session:
        ids = ids_of(targets, session) if targets else None
        deleted = session.delete(ids, **filters)
    if as_json:
        print_json({"deleted": deleted})
    else:
        print(f"Deleted {counted(deleted, 'image')}.")


def replay(
    ids: Annotated[list[str] | None, Argument(help="[default: every failed image]")] = None,
    *,
    location: options.Location,
    as_json: options.Json = False,
) -> None:
    """Send failed images through the pipeline again."""
    with options.existing(location) as session:
        replayed = session.replay(ids or ())
        if getattr(session, "engine", None):  # nobody else would finish them
            for image in session.images("pending"):
                session.get(image.id, wait=_REPLAY_SECONDS)
    if as_json:
        print_json({"replayed": replayed})
    else:
        print(f"Replayed {counted(replayed, 'image')}.")


def ids_of(targets: list[str], session: "Session") -> list[str]:
    from edgewise.client.pruning import files_under
    from edgewise.client.results import name_of
    from edgewise.sources.folders import absolute

    ids, paths = [], {}
    for target in filter(None, targets):  # an empty argument would mean the current folder
        try:
            ids.append(session.get(target).id)
        except NotFoundError:
            paths[Path(absolute(target))] = target
    for image in files_under(list(paths), session.api) if paths else ():
        ids.append(image.item_id)
        for place in (path := Path(name_of(image)), *path.parents):
            paths.pop(place, None)
    for target in paths.values():
        raise NotFoundError(f"{target} is neither the id nor the path of anything in the index")
    return ids

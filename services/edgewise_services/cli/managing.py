"""`edgewise status`, `list`, `delete` and `replay`."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from edgewise.errors import NotFoundError
from edgewise_services.cli import options as shared
from edgewise_services.cli.output import (
    counted,
    local_time,
    metadata_text,
    plain,
    print_csv,
    print_json,
    print_table,
    titled,
)
from edgewise_services.runtime.text import printable

if TYPE_CHECKING:
    from edgewise.client.session import Session
    from edgewise.v1.status_pb2 import Status

_FAILURES_SHOWN = 20


def status(
    id: Annotated[str | None, Argument(help="Tell this image's outcome instead.")] = None,
    wait: Annotated[float, Option(min=0, metavar="SECONDS", help="While that image is pending, wait.")] = 0,
    data: shared.Data = None,
    server: shared.Server = None,
    config: shared.Config = None,
    as_json: shared.Json = False,
) -> None:
    """Show counts, each stage's speed and lag, cameras, outputs, the disk and failures."""
    with shared.existing(data, server, config) as session:
        if id:
            image = session.get(id, wait)
            if as_json:
                print_json(image)
            else:
                print_table(["state", "name", "failure"], [(image.state, titled(image), image.failure or "")])
            return
        state, failures = session.status(), list(islice(session.images("failed"), _FAILURES_SHOWN))
    if as_json:
        print_json({**plain(state), "failures": failures})
        return
    _print_status(state)
    _print_part(
        ["failed", "name", "reason"], [(image.id, titled(image), image.failure) for image in failures]
    )
    if state.failed > len(failures):
        print("`edgewise list --state failed` shows the rest.")


def list_images(
    state: Annotated[Literal["searchable", "pending", "failed"], Option()] = "searchable",
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Only the newest N.")] = None,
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
    as_csv: shared.Csv = False,
) -> None:
    """List the images, newest first."""
    with shared.existing(data, server, config) as session:
        images = list(
            islice(
                session.images(
                    state,
                    source=sources,
                    labels=labels,
                    where=where,
                    folder=folders,
                    since=since,
                    until=until,
                ),
                limit,
            )
        )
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
    targets: Annotated[
        list[str] | None, Argument(metavar="[ID|PATH]...", help="Ids, or indexed files and folders.")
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
    """Remove images from the index, by id, path or filter. Your own files are never touched."""
    with shared.existing(data, server, config) as session:
        ids = None if not targets else ids_of(targets, session)
        deleted = session.delete(
            ids, source=sources, labels=labels, where=where, folder=folders, since=since, until=until
        )
    if as_json:
        print_json({"deleted": deleted})
    else:
        print(f"Deleted {counted(deleted, 'image')}.")


def replay(
    ids: Annotated[list[str] | None, Argument(help="[default: every failed image]")] = None,
    data: shared.Data = None,
    server: shared.Server = None,
    config: shared.Config = None,
    as_json: shared.Json = False,
) -> None:
    """Send failed images through the pipeline again."""
    with shared.existing(data, server, config) as session:
        replayed = session.replay(ids or ())
        if getattr(session, "engine", None):  # nobody else would finish them
            for image in session.images("pending"):
                session.get(image.id, wait=600)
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


def _print_status(state: "Status") -> None:
    print(f"{state.searchable:,} searchable, {state.pending:,} pending, {state.failed:,} failed")
    print(f"Profile {state.profile}, recipe {state.recipe_id}, format {state.format_version}")
    if state.HasField("disk"):
        disk = state.disk
        days = disk.days_until_full
        when = f"{days:,.1f} days" if days >= 1 else "less than a day"
        forecast = f", full in {when} at this rate" if disk.HasField("days_until_full") else ""
        print(f"Disk: {disk.free_bytes / 1e9:,.1f} GB free{forecast}")
    if state.HasField("reindex"):
        job = state.reindex
        work = f"Computing {', '.join(job.families) or 'nothing new'} for the {job.profile} profile"
        print(printable(f"{work}: {job.done:,} of {job.total:,} {job.error}".rstrip()))
    _print_part(["source", "images"], [(source.name, f"{source.searchable:,}") for source in state.sources])
    _print_part(
        ["stage", "median", "p95", "lag"],
        [
            (
                stage.name,
                *(
                    f"{1000 * seconds:.1f} ms" if seconds else ""
                    for seconds in (stage.median_seconds, stage.p95_seconds)
                ),
                stage.lag if stage.HasField("lag") else "",
            )
            for stage in state.stages
        ],
    )
    _print_part(
        ["camera", "state", "accepted", "unchanged", "skipped", "gateway", "error"],
        [(c.name, c.state, c.accepted, c.unchanged, c.skipped, c.owner, c.error) for c in state.cameras],
    )
    _print_part(
        ["output", "kind", "state", "waiting", "error"],
        [(each.name, each.kind, each.state, each.waiting, each.error) for each in state.outputs],
    )


def _print_part(header: list[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        print()
        print_table(header, rows)

"""`edgewise status`."""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edgewise_services.cli import options
from edgewise_services.cli.output import (
    plain,
    print_json,
    print_table,
    titled,
)
from edgewise_services.runtime.text import printable

if TYPE_CHECKING:
    from edgewise.v1.status_pb2 import Status

_FAILURES_SHOWN = 20


def status(
    id: Annotated[str | None, Argument(help="Tell this image's outcome instead.")] = None,
    wait: Annotated[float, Option(min=0, metavar="SECONDS", help="While that image is pending, wait.")] = 0,
    *,
    location: options.Location,
    as_json: options.Json = False,
) -> None:
    """Show counts, each stage's speed and lag, cameras, outputs, the disk and failures."""
    with options.existing(location) as session:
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

"""`edgewise index` and `edgewise reindex`."""

import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from edgewise.errors import InvalidInputError
from edgewise_services.cli import options
from edgewise_services.cli.output import counted, print_json, progress, say

if TYPE_CHECKING:
    from edgewise.client.results import AddResult
    from edgewise.client.session import Session
    from edgewise.sources.folders import FoundFile


def index(
    paths: Annotated[list[Path], Argument(help="Pictures, videos and folders.")],
    source: Annotated[
        str | None, Option(metavar="NAME", help="Where they come from.  [default: files]")
    ] = None,
    labels: Annotated[
        list[str] | None, Option("--label", metavar="LABEL", help="Tag them. Repeat for more.")
    ] = None,
    values: options.Values = None,
    table_file: Annotated[
        Path | None, Option("--metadata", metavar="FILE.csv", help="A row of metadata for each file.")
    ] = None,
    prune: Annotated[bool, Option("--prune", help="Also drop the entries of files that are gone.")] = False,
    *,
    pipeline: options.Pipeline,
    location: options.Location,
    as_json: options.Json = False,
) -> None:
    """Add pictures, videos and folders. Run it again to resume, or to pick up changes."""
    from edgewise.sources.folders import Scan
    from edgewise.sources.metadata_table import MetadataTable

    start = time.monotonic()
    settings = options.load_settings(**location, **pipeline)
    scan = Scan(paths, exclude=[settings.data])
    for path in paths:
        if path.is_dir() and scan.is_excluded(str(path)):
            raise InvalidInputError(
                f"{path} is part of an index's data folder: keep the two apart with --data"
            )
    if not prune and not any(path.exists() for path in paths):
        raise InvalidInputError(f"there is no file or folder {paths[0]}")
    files = [file for file in scan if not prune or Path(file.path).exists()]
    metadata, table = (
        options.metadata_of(values),
        MetadataTable.read(table_file, paths) if table_file else None,
    )
    if table:
        types = ", ".join(f"{key} ({kind})" for key, kind in table.types.items())
        say(f"{table_file} describes {counted(len(table.files), 'file')}: {types or 'no metadata'}")
    with options.open_session(settings, create=True) as session:
        results = add_with_progress(
            session, files, source=source, labels=labels or (), metadata=metadata, table=table
        )
        pruned, spared = session.prune(*paths) if prune else (0, [])
        total = len(session)

    for folder in spared:
        say(f"{folder} is missing or empty, like an unmounted disk, so its entries were kept")
    counts = Counter[str](result.status for result in results) + Counter(pruned=pruned)
    changes = {
        status: counts[status] for status in ("added", "replaced", "moved", "unchanged", "pruned", "failed")
    }
    seconds = round(time.monotonic() - start, 1)
    if as_json:
        failures = [{"name": result.name, "error": result.error} for result in results if not result.ok]
        print_json(
            {
                **changes,
                "failures": failures,
                "passed_over": scan.passed_over,
                "searchable": total,
                "seconds": seconds,
            }
        )
    else:
        summary = ", ".join(f"{count:,} {change}" for change, count in changes.items() if count)
        print(f"{summary or 'Nothing to add'} in {seconds} s. The index holds {counted(total, 'image')}.")
        if tracks := sum(result.tracks or 0 for result in results):
            print(f"Videos gave {counted(tracks, 'track')}, which `edgewise tracks` lists.")
        if scan.passed_over:
            print(
                "Passed over:",
                ", ".join(f"{kind} ({count:,})" for kind, count in scan.passed_over.most_common()),
            )
    if counts["failed"] or spared:
        raise typer.Exit(1)


def reindex(
    *,
    pipeline: options.Pipeline,
    location: options.Location,
    as_json: options.Json = False,
) -> None:
    """Rebuild the index for a new profile, model or format, while it keeps working."""
    settings = options.load_settings(**location, **pipeline)
    with options.open_session(settings) as session:
        with progress("Reindexing") as step:
            session.reindex(settings.profile, settings.parameters, step)
        status = session.status()
    if as_json:
        print_json(status)
    else:
        print(f"The index holds {counted(status.searchable, 'image')}, by the recipe {status.recipe_id}.")


def add_with_progress(session: "Session", files: "list[FoundFile]", **details: Any) -> "list[AddResult]":
    with progress("Indexing", len(files)) as step:

        def report(result: "AddResult") -> None:
            if not result.ok:
                say(f"failed: {result.name}: {result.error}")
            step()

        return session.add(files, on_result=report, **details)

"""`edgewise update`."""

from typing import Annotated

from typer import Argument, Option

from edgewise.errors import InvalidInputError
from edgewise_services.cli import options as shared
from edgewise_services.cli.managing import ids_of
from edgewise_services.cli.output import counted, print_json


def update(
    targets: Annotated[
        list[str] | None, Argument(metavar="[ID|PATH]...", help="Ids, or indexed files and folders.")
    ] = None,
    add_labels: Annotated[
        list[str] | None, Option("--add-label", metavar="LABEL", help="Repeat for more.")
    ] = None,
    remove_labels: Annotated[
        list[str] | None, Option("--remove-label", metavar="LABEL", help="Repeat for more.")
    ] = None,
    values: shared.Values = None,
    unset: Annotated[
        list[str] | None, Option(metavar="KEY", help="Remove this key. Repeat for more.")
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
    """Change labels and metadata, by id, path or filter. Nothing is analysed again."""
    if not (add_labels or remove_labels or values or unset):
        raise InvalidInputError("say what to change, with --add-label, --remove-label, --set or --unset")
    with shared.existing(data, server, config) as session:
        updated = session.update(
            ids_of(targets, session) if targets else None,
            add_labels=add_labels or (),
            remove_labels=remove_labels or (),
            metadata=dict.fromkeys(unset or ()) | shared.metadata_of(values),
            source=sources,
            labels=labels,
            where=where,
            folder=folders,
            since=since,
            until=until,
        )
    if as_json:
        print_json({"updated": updated})
    else:
        print(f"Updated {counted(updated, 'item')}.")

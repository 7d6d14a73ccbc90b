"""`edgewise update`."""

from typing import Annotated

from typer import Option

from edgewise.errors import InvalidInputError
from edgewise_services.cli import options
from edgewise_services.cli.managing import ids_of
from edgewise_services.cli.output import counted, print_json


def update(
    targets: options.Targets = None,
    add_labels: Annotated[
        list[str] | None, Option("--add-label", metavar="LABEL", help="Repeat for more.")
    ] = None,
    remove_labels: Annotated[
        list[str] | None, Option("--remove-label", metavar="LABEL", help="Repeat for more.")
    ] = None,
    values: options.Values = None,
    unset: Annotated[
        list[str] | None, Option(metavar="KEY", help="Remove this key. Repeat for more.")
    ] = None,
    *,
    filters: options.Filters,
    location: options.Location,
    as_json: options.Json = False,
) -> None:
    """Change labels and metadata, by id, path or filter. Nothing is analysed again."""
    if not (add_labels or remove_labels or values or unset):
        raise InvalidInputError("say what to change, with --add-label, --remove-label, --set or --unset")
    with options.existing(location) as session:
        updated = session.update(
            ids_of(targets, session) if targets else None,
            add_labels=add_labels or (),
            remove_labels=remove_labels or (),
            metadata=dict.fromkeys(unset or ()) | options.metadata_of(values),
            **filters,
        )
    if as_json:
        print_json({"updated": updated})
    else:
        print(f"Updated {counted(updated, 'item')}.")

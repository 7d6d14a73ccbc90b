"""`edgewise duplicates`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from edgewise_services.cli import options
from edgewise_services.cli.output import counted, print_csv, print_json, print_table, save_picture, say

if TYPE_CHECKING:
    from edgewise.client.results import DuplicateGroup
    from edgewise.client.session import Session

#: A sheet shows this many groups, and this many copies of each.
_SHEET_GROUPS, _SHEET_COPIES = 50, 11


def duplicates(
    sheet: Annotated[
        Path | None, Option(metavar="OUT.png", help="Also draw the groups on one picture.")
    ] = None,
    *,
    filters: options.Filters,
    location: options.Location,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
) -> None:
    """List groups of copies, and which of each is best to keep. No file is changed."""
    with options.existing(location) as session:
        groups = session.duplicates(**filters)
        if as_json:
            print_json(groups)
        elif as_csv:
            print_csv(groups)
        else:
            _print_groups(groups)
        if not groups:
            say("There are no copies.")
        elif sheet:
            _save_sheet(sheet, session, groups)


def _print_groups(groups: "list[DuplicateGroup]") -> None:
    rows = [
        (
            number,
            "yes" if copy.best else "",
            f"{group.similarity if copy.best else copy.similarity:.3f}",
            f"{copy.width} x {copy.height}",
            copy.id,
            copy.name,
        )
        for number, group in enumerate(groups, 1)
        for copy in group
    ]
    print_table(["group", "keep", "similarity", "size", "id", "name"], rows)


def _save_sheet(out: Path, session: "Session", groups: "list[DuplicateGroup]") -> None:
    from edgewise.imaging.sheet import PICTURE_SIDE, Tile, group_sheet
    from edgewise.imaging.working import decode_working

    shown = [group[:_SHEET_COPIES] for group in groups[:_SHEET_GROUPS]]
    tiles = [
        [
            Tile(
                decode_working(session.picture(copy.id, side=PICTURE_SIDE)),
                Path(copy.name).name,
                None if copy.best else copy.similarity,
                note=f"{'Keep: ' if copy.best else ''}{copy.width} x {copy.height}",
                faded=not copy.best,
            )
            for copy in group
        ]
        for group in shown
    ]
    title = f"{counted(len(groups), 'group')} of copies"
    if left_out := sum(map(len, groups)) - sum(map(len, shown)):
        title += f", less {counted(left_out, 'picture')} that only the list has"
    save_picture(out, group_sheet(tiles, title=title))
    say(f"The groups are drawn in {out}")

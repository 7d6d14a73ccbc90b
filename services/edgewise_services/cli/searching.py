"""`edgewise search`."""

import atexit
import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from edgewise_services.cli import options
from edgewise_services.cli.output import (
    in_view,
    local_time,
    metadata_text,
    print_csv,
    print_json,
    print_table,
    save_picture,
    say,
    time_span,
    titled,
)

if TYPE_CHECKING:
    from edgewise.client.results import Hit
    from edgewise.client.session import Session

_SHEET_HITS = 100


def search(
    image: options.Image = None,
    text: options.Text = None,
    mode: options.Mode = None,
    box: options.Box = None,
    limit: Annotated[int, Option(min=1, metavar="N", help="How many hits.")] = 10,
    offset: Annotated[int, Option(min=0, metavar="N", help="Pass over this many, for a later page.")] = 0,
    order: Annotated[
        Literal["score", "newest", "oldest"],
        Option(help="By time, it gives the sure hits, or those from --min-score up."),
    ] = "score",
    sheet: Annotated[
        Path | None, Option(metavar="OUT.png", help="Also draw the hits on one picture.")
    ] = None,
    method: options.Method = None,
    min_score: options.MinScore = None,
    fold: Annotated[bool, Option("--fold", help="Give a run of near-identical frames as one hit.")] = False,
    *,
    filters: options.Filters,
    models: options.Models = None,
    location: options.Location,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
) -> None:
    """Find pictures by words, like a photo, with an object in them, or shaped like a sketch."""
    # This process is brief, and combing through all that numba loads would be a tenth of its life.
    gc.disable()
    atexit.register(gc.freeze)
    region = options.four_numbers(box, "--box")
    mode = options.mode_for(image, mode)
    with options.existing(location, models=models) as session:
        hits = session.search(
            image,
            mode,
            limit,
            text=text,
            box=region,
            method=method,
            min_score=min_score,
            fold=fold,
            offset=offset,
            order=order,
            **filters,
        )
        if as_json:
            print_json(hits)
        elif as_csv:
            print_csv(hits)
        else:
            print_hits(hits, offset, with_times=order != "score")
        if sheet:
            save_sheet(sheet, session, image, hits, mode == "sketch", region, text or "")


def print_hits(hits: "list[Hit]", offset: int = 0, with_times: bool = False) -> None:
    if warning := _warning(hits, offset):
        say(warning)
    rows = [
        (
            rank,
            f"{hit.score:.3f}",
            "sure" if hit.sure else "look-alike",
            "yes" if hit.verified else "",
            ",".join(map(str, hit.box or ())),
            f"{hit.run.frames}, {time_span(hit.run.start, hit.run.end)}" if hit.run else "",
            in_view(hit.track) if hit.track else "",
            local_time(hit.captured) if with_times else "",
            hit.id,
            titled(hit),
            metadata_text(hit),
        )
        for rank, hit in enumerate(hits, offset + 1)
    ]
    print_table(
        ["#", "score", "match", "verified", "box", "frames", "in view", "captured", "id", "name", "metadata"],
        rows,
    )


def _warning(hits: "list[Hit]", offset: int = 0) -> str:
    if offset:
        return "" if hits else "There are no more hits."
    if any(hit.sure for hit in hits):
        return ""
    return "No sure match. These only look alike." if hits else "Nothing matches."


def save_sheet(
    out: Path,
    session: "Session",
    query: str | None,
    hits: "list[Hit]",
    as_sketch: bool = False,
    box: list[float] | None = None,
    title: str = "",
) -> None:
    from edgewise.client.arguments import read_query
    from edgewise.imaging.sheet import Tile, contact_sheet
    from edgewise.imaging.working import decode_working

    if query is None:
        asked = None
    elif Path(query).exists():
        asked = Tile(read_query(query, as_sketch, box), Path(query).name)
    else:
        stored = session.get(query)
        asked = Tile(
            decode_working(session.picture(query)),
            Path(stored.name).name,
            None,
            box,
            (stored.width, stored.height),
        )
    tiles = [
        Tile(
            decode_working(session.picture(hit.id)),
            titled(hit, Path(hit.name).name),
            hit.score,
            hit.box,
            (hit.width, hit.height),
            note="Sure" if hit.sure else "Look-alike",
            faded=not hit.sure,
        )
        for hit in hits[:_SHEET_HITS]
    ]
    title = "   ".join(filter(None, (title, _warning(hits) if hits else "")))
    save_picture(out, contact_sheet(asked, tiles, title=title))
    say(f"The hits are drawn in {out}")

"""`edgewise alert add | list | remove | watch`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from edgewise.protocol.limits import MAX_TAG_LENGTH
from edgewise_services.cli import options
from edgewise_services.cli.groups import with_groups
from edgewise_services.cli.output import local_time, print_json, print_table, say, titled
from edgewise_services.runtime.text import printable

app = typer.Typer(help="Saved queries that are checked against each new image.", no_args_is_help=True)


@app.command()
@with_groups
def add(
    image: options.Image = None,
    text: options.Text = None,
    name: Annotated[str | None, Option(help="[default: the file's name, or the text]")] = None,
    mode: options.Mode = None,
    box: options.Box = None,
    min_score: Annotated[
        float | None,
        Option("--min-score", "--threshold", metavar="S", help="[default: calibrated for the mode]"),
    ] = None,
    zone: Annotated[
        str | None, Option(metavar="X,Y,W,H", help="Only matches centred here, in fractions of the frame.")
    ] = None,
    cooldown: Annotated[
        float | None, Option(metavar="SECONDS", help="Quiet time after a match.  [default: 30]")
    ] = None,
    *,
    filters: options.Filters,
    location: options.Location,
    as_json: options.Json = False,
) -> None:
    """Save a query as an alert. With only a zone, it fires for anything that moves into it."""
    with options.existing(location) as session:
        alert = session.add_alert(
            name or (Path(image).stem if image else (text or "zone")[:MAX_TAG_LENGTH]),
            image,
            options.mode_for(image, mode),
            text=text,
            box=options.four_numbers(box, "--box"),
            min_score=min_score,
            zone=options.four_numbers(zone, "--zone"),
            cooldown_seconds=cooldown,
            **filters,
        )
    if as_json:
        print_json(alert)
    else:
        kind = "zone" if alert.mode == "any" else alert.mode
        print(printable(f"Saved the {kind} alert {alert.name}. `edgewise alert watch` shows its matches."))


@app.command("list")
@with_groups
def list_alerts(
    *,
    location: options.Location,
    as_json: options.Json = False,
) -> None:
    """List the alerts."""
    with options.existing(location) as session:
        alerts = session.alerts()
    if as_json:
        print_json(alerts)
    elif not alerts:
        say("There are no alerts. `edgewise alert add` saves one.")
    else:
        rows = [
            (
                alert.name,
                f"text: {alert.text}" if alert.text else alert.mode,
                "calibrated" if alert.min_score is None else f"{alert.min_score:g}",
                f"{alert.cooldown_seconds:g} s",
                ",".join(f"{part:g}" for part in alert.zone or ()),
                ", ".join(alert.sources),
                ", ".join(alert.labels),
                ", ".join([*(json.dumps(test, ensure_ascii=False) for test in alert.where), *alert.folders]),
            )
            for alert in alerts
        ]
        print_table(["name", "mode", "threshold", "cool-down", "zone", "sources", "labels", "where"], rows)


@app.command()
@with_groups
def remove(
    name: str,
    *,
    location: options.Location,
    as_json: options.Json = False,
) -> None:
    """Remove an alert. Its past matches stay."""
    with options.existing(location) as session:
        session.remove_alert(name)
    if as_json:
        print_json({"removed": name})
    else:
        print(printable(f"Removed the alert {name}."))


@app.command()
@with_groups
def watch(
    names: Annotated[list[str] | None, Argument(help="[default: all alerts]")] = None,
    after: Annotated[
        int | None, Option(min=0, metavar="CURSOR", help="Resume after this match. 0 gives all.")
    ] = None,
    follow: Annotated[bool, Option(help="Keep waiting for new matches.")] = True,
    *,
    location: options.Location,
    as_json: options.Json = False,
) -> None:
    """Print matches as they come, one a line."""
    with options.existing(location) as session:
        for match in session.watch_alerts(after if follow else after or 0, names or (), follow=follow):
            if as_json:
                print_json(match, one_line=True)
            else:
                hit, box = match.hit, ",".join(map(str, match.hit.box or ()))
                parts = (
                    match.cursor,
                    local_time(match.time),
                    match.alert,
                    f"{hit.score:.3f}",
                    box,
                    hit.id,
                    titled(hit),
                )
                print(printable("  ".join(str(part) for part in parts if part)), flush=True)

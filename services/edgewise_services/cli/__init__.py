"""The `edgewise` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import io
import os
import sys

import typer

from edgewise.errors import EdgewiseError
from edgewise_services.cli import (
    alerts,
    copies,
    evaluating,
    exporting,
    indexing,
    inspecting,
    managing,
    searching,
    service,
    serving,
    status,
    tracks,
    training,
    updating,
)
from edgewise_services.cli.groups import with_groups
from edgewise_services.runtime.logs import start_logging
from edgewise_services.runtime.text import printable

app = typer.Typer(
    help="Visual search for image streams: by photo, object, sketch or text.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    serving.demo,
    indexing.index,
    searching.search,
    tracks.tracks,
    serving.serve,
    service.service,
    status.status,
    copies.duplicates,
    exporting.embeddings,
    updating.update,
    managing.delete,
    managing.replay,
    indexing.reindex,
    inspecting.inspect,
    evaluating.evaluate,
):
    app.command()(with_groups(command))
app.command("list")(with_groups(managing.list_images))
app.add_typer(alerts.app, name="alert")
app.add_typer(training.app, name="train")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("edgewise"))
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    start_logging()


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its faults reach users as our errors
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may be beyond the terminal's encoding
    try:
        app(prog_name="edgewise")
    except (EdgewiseError, OSError) as error:
        sys.exit(f"error: {printable(str(error))}")

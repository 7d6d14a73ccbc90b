"""`edgewise train`: one command for each of the shipped models."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from edgewise.errors import InvalidInputError
from edgewise_services.cli import options
from edgewise_services.cli.output import progress, say
from edgewise_services.runtime.text import printable

app = typer.Typer(help="Fit new models, to use in place of the shipped ones.", no_args_is_help=True)

Out = Annotated[
    Path, Option(metavar="DIR", help="The folder to write to. Pass it to other commands as --models.")
]
_MODELS = Path("models")
_MOST_PICTURES = 2_000


@app.command()
def edges(
    bsds500: Annotated[Path, Argument(help="A folder with images/train and groundTruth/train.")],
    out: Out = _MODELS,
) -> None:
    """Train the structured forest on labelled boundaries."""
    from edgewise.training.edges import train_edges

    with _writing_models(out):
        train_edges(bsds500, out / "edges.npz")


@app.command()
def ranker(
    sketches: Annotated[Path, Argument(help="A folder of .ndjson sketches with labelled strokes.")],
    out: Out = _MODELS,
) -> None:
    """Train the RankSVM that groups edges and strokes."""
    from edgewise.training.ranker import train_ranker

    with _writing_models(out):
        train_ranker(sketches, out / "ranker.npz")


@app.command()
def proposals(
    folder: Annotated[Path, Argument(help="A folder with boxes.csv: path, x, y, width, height.")],
    skip: Annotated[int, Option(min=0, metavar="N", help="Leave out the first N photos, to test on.")] = 0,
    out: Out = _MODELS,
) -> None:
    """Train the score that orders object proposals."""
    from edgewise.training.proposals import train_proposals

    with _writing_models(out):
        train_proposals(folder, out / "proposals.npz", skip)


@app.command()
def vocabulary(
    paths: Annotated[list[Path], Argument(help="Your own pictures and folders: a few hundred varied ones.")],
    keypoints: Annotated[Literal["sift", "surf"], Option(help="surf needs the extra of that name.")] = "sift",
    out: Out = _MODELS,
) -> None:
    """Fit the visual words, the region codebook and the appearance axes to your own pictures."""
    from edgewise.imaging.decode import decode
    from edgewise.training.regions import train_appearance, train_region_codebook
    from edgewise.training.vocabulary import train_vocabulary

    pictures = _readable(paths)
    with _writing_models(out), progress("Training", 3) as step:
        train_vocabulary((decode(path).pixels for path in pictures), out, keypoints)
        step()
        train_region_codebook(pictures, out / "region_codebook.npz")
        step()
        train_appearance(pictures, out / "appearance.npz")


@app.command()
def network(
    photos: Annotated[Path, Argument(help="A folder of varied photos.")],
    drawings: Annotated[Path, Argument(help="A folder of drawings of many kinds of thing.")],
    models: options.Models = None,
    out: Out = _MODELS,
) -> None:
    """Fit the deep profile's patch axes and its mean of drawings. The network itself stays as it is."""
    from edgewise.training.network import train_network

    with _writing_models(out):
        folders = options.load_settings(None, models=models).model_folders
        train_network(_readable([photos]), _readable([drawings]), out / "network.npz", folders)


@app.command()
def text(
    photos: Annotated[Path, Argument(help="A folder of varied photos.")],
    drawings: Annotated[Path, Argument(help="A folder of drawings of many kinds of thing.")],
    phrase: Annotated[
        list[str] | None,
        Option(metavar="WORDS", help="A typical query, to add to the built-in ones. Repeat for more."),
    ] = None,
    models: options.Models = None,
    out: Out = _MODELS,
) -> None:
    """Fit the full profile's means of photos and of drawings, and embed its reference phrases."""
    from edgewise.training.network import train_text
    from edgewise.training.phrases import reference_phrases

    with _writing_models(out):
        folders = options.load_settings(None, models=models).model_folders
        phrases = [*reference_phrases(), *(phrase or ())]
        train_text(_readable([photos]), _readable([drawings]), phrases, out / "meanings.npz", folders)


@app.command()
def ranges(
    photos: Annotated[Path, Argument(help="A folder of a few dozen varied photos.")],
    models: options.Models = None,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write to.")] = _MODELS,
) -> None:
    """Calibrate the networks' int8 graphs. This is for a new release: --models does not read the result."""
    from edgewise.imaging.decode import decode
    from edgewise.training.phrases import reference_phrases
    from edgewise.training.ranges import train_ranges

    pictures = _readable([photos])
    phrases = reference_phrases()
    phrases = phrases[
        :: math.ceil(len(phrases) / len(pictures))
    ]  # as many as there are photos, of every form
    folders = options.load_settings(None, models=models).model_folders
    out.mkdir(parents=True, exist_ok=True)
    train_ranges([decode(path).pixels for path in pictures], phrases, out, folders)
    print(printable(f"The ranges are in {out}. To ship them, copy them to edgewise/models, and"))
    print("raise the numbers in the graphs' file names in edgewise/networks.")


def _readable(paths: list[Path]) -> list[Path]:
    from edgewise.imaging.decode import decode
    from edgewise.sources.folders import Scan

    found = [Path(file.path) for file in Scan(paths) if not file.is_video]
    pictures = []
    for path in found[:: len(found) // _MOST_PICTURES + 1]:
        try:
            decode(path, side=32)
            pictures.append(path)
        except InvalidInputError as error:
            say(f"left out: {path}: {error}")
    if not pictures:
        raise InvalidInputError(f"there are no pictures in {paths[0]}")
    return pictures


@contextmanager
def _writing_models(out: Path) -> Iterator[None]:
    out.mkdir(parents=True, exist_ok=True)
    yield
    print(printable(f"The models are in {out}. To use them: edgewise reindex --models {out}"))

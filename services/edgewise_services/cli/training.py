"""`edgewise train edges | ranker | proposals | vocabulary | network`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from edgewise.errors import InvalidInputError
from edgewise_services.cli import options as shared
from edgewise_services.cli.output import progress, say
from edgewise_services.runtime.text import printable

app = typer.Typer(help="Fit new models: edges, grouping, proposals and vocabularies.", no_args_is_help=True)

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

    out.mkdir(parents=True, exist_ok=True)
    train_edges(bsds500, out / "edges.npz")
    _finish(out)


@app.command()
def ranker(
    sketches: Annotated[Path, Argument(help="A folder of .ndjson sketches with labelled strokes.")],
    out: Out = _MODELS,
) -> None:
    """Train the RankSVM that groups edges and strokes."""
    from edgewise.training.ranker import train_ranker

    out.mkdir(parents=True, exist_ok=True)
    train_ranker(sketches, out / "ranker.npz")
    _finish(out)


@app.command()
def proposals(
    folder: Annotated[Path, Argument(help="A folder with boxes.csv: path, x, y, width, height.")],
    skip: Annotated[int, Option(min=0, metavar="N", help="Leave out the first N photos, to test on.")] = 0,
    out: Out = _MODELS,
) -> None:
    """Train the score that orders object proposals."""
    from edgewise.training.proposals import train_proposals

    out.mkdir(parents=True, exist_ok=True)
    train_proposals(folder, out / "proposals.npz", skip)
    _finish(out)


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
    out.mkdir(parents=True, exist_ok=True)
    with progress("Training", 3) as step:
        train_vocabulary((decode(path).pixels for path in pictures), out, keypoints)
        step()
        train_region_codebook(pictures, out / "region_codebook.npz")
        step()
        train_appearance(pictures, out / "appearance.npz")
    _finish(out)


@app.command()
def network(
    photos: Annotated[Path, Argument(help="A folder of varied photos.")],
    drawings: Annotated[Path, Argument(help="A folder of drawings of many kinds of thing.")],
    models: shared.Models = None,
    out: Out = _MODELS,
) -> None:
    """Fit the deep profile's patch axes and its mean of drawings. The network itself stays as it is."""
    from edgewise.training.network import train_network

    out.mkdir(parents=True, exist_ok=True)
    folders = shared.load_settings(None, models=models).model_folders
    train_network(_readable([photos]), _readable([drawings]), out / "network.npz", folders)
    _finish(out)


@app.command()
def text(
    photos: Annotated[Path, Argument(help="A folder of varied photos.")],
    drawings: Annotated[Path, Argument(help="A folder of drawings of many kinds of thing.")],
    phrase: Annotated[
        list[str] | None,
        Option(metavar="WORDS", help="A typical query, to add to the built-in ones. Repeat for more."),
    ] = None,
    models: shared.Models = None,
    out: Out = _MODELS,
) -> None:
    """Fit the full profile's means of photos and of drawings, and embed its reference phrases."""
    from edgewise.training.network import train_text
    from edgewise.training.phrases import reference_phrases

    out.mkdir(parents=True, exist_ok=True)
    folders = shared.load_settings(None, models=models).model_folders
    phrases = [*reference_phrases(), *(phrase or ())]
    train_text(_readable([photos]), _readable([drawings]), phrases, out / "meanings.npz", folders)
    _finish(out)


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


def _finish(out: Path) -> None:
    print(printable(f"The models are in {out}. To use them: edgewise reindex --models {out}"))

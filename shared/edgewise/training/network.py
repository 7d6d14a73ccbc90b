"""The little that the deep and full profiles learn beside their networks. It needs no labels."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.imaging.queries import query_pixels
from edgewise.networks import load_image_tower, load_network, load_text_tower
from edgewise.vision.shapes.cutouts import cut_out, on_square_paper
from edgewise.vision.vectors import unit

_AXES = 128


def train_network(
    photos: Iterable[Path], drawings: Iterable[Path], out: Path, model_folders: tuple[Path, ...] = ()
) -> None:
    """Write network.npz: the mean and main axes of the photos' patches, and the mean of the drawings.

    The drawings should show many kinds of thing, so that all they have in common is being drawn.
    """
    network = load_network(folders=model_folders)
    grids = [unit(network(query_pixels(path)).patches) for path in photos]
    drawn = [unit(network(cut_out(query_pixels(path, as_sketch=True))).whole) for path in drawings]
    if not grids or not drawn:
        raise InvalidInputError("training needs at least one photo and one drawing")
    patches = np.vstack([grid.reshape(-1, grid.shape[2]) for grid in grids])
    axes = np.linalg.eigh(np.cov(patches.T)).eigenvectors[:, ::-1][:, :_AXES]
    np.savez_compressed(
        out,
        patch_mean=patches.mean(axis=0),
        patch_axes=axes.astype(np.float32),
        drawing_mean=np.mean(drawn, axis=0),
    )


def train_text(
    photos: Iterable[Path],
    drawings: Iterable[Path],
    phrases: Iterable[str],
    out: Path,
    model_folders: tuple[Path, ...] = (),
) -> None:
    """Write meanings.npz: SigLIP 2's mean photo and mean drawing, and the phrases for hubness."""
    see, read = load_image_tower(model_folders), load_text_tower(model_folders)
    seen = [see(query_pixels(path)).whole for path in photos]
    drawn = [see(on_square_paper(query_pixels(path, as_sketch=True))).whole for path in drawings]
    said = np.array([read(phrase) for phrase in phrases])
    if not (seen and drawn and len(said)):
        raise InvalidInputError("training needs at least one photo, one drawing and one phrase")
    np.savez_compressed(
        out,
        photo_mean=np.mean(seen, axis=0),
        drawing_mean=np.mean(drawn, axis=0),
        phrases=np.rint(127 * said / np.abs(said).max(axis=1, keepdims=True)).astype(np.int8),
    )

"""Calibrates the networks' int8 graphs: the mean and the peak of each channel in the float ones."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
from safetensors.numpy import load_file

from edgewise.networks.dinov2 import DINOV2_SMALL, Dinov2
from edgewise.networks.dinov2_graph import build_graph
from edgewise.networks.files import built_file, source_file
from edgewise.networks.runner import Runner
from edgewise.networks.siglip2 import SIGLIP2_BASE, image, text
from edgewise.networks.siglip2.image_graph import build_image_graph
from edgewise.networks.siglip2.text_graph import build_text_graph
from edgewise.networks.siglip2.weights import tower_weights
from edgewise.vision.arrays import Array


def train_ranges(
    pictures: Sequence[Array], phrases: Iterable[str], folder: Path, model_folders: tuple[Path, ...] = ()
) -> None:
    """Write network_, image_ and text_ranges.npz. A few dozen pictures and phrases are enough."""
    weights = source_file(SIGLIP2_BASE, folders=model_folders)
    with tempfile.TemporaryDirectory() as scratch:
        graph = Path(scratch, "float.onnx")
        graph.write_bytes(
            build_graph(load_file(source_file(DINOV2_SMALL, folders=model_folders)), {}, tapped=True)
        )
        _save_ranges(graph, map(Dinov2.inputs, pictures), folder / "network_ranges.npz")

        graph.write_bytes(build_image_graph(tower_weights(weights, "vision_model."), {}, tapped=True))
        image_tower = image.ImageTower(graph, *(built_file(each, model_folders) for each in image.FILES[1:]))
        _save_ranges(graph, map(image_tower.inputs, pictures), folder / "image_ranges.npz")

        graph.write_bytes(build_text_graph(tower_weights(weights, "text_model."), {}, tapped=True))
        text_tower = text.TextTower(graph, *(built_file(each, model_folders) for each in text.FILES[1:]))
        _save_ranges(graph, map(text_tower.inputs, phrases), folder / "text_ranges.npz")


def _save_ranges(graph: Path, inputs: Iterable[Mapping[str, Array]], out: Path) -> None:
    run, names = Runner(graph), [output.name for output in onnx.load(graph).graph.output]
    summaries = [
        [np.vstack([tap.mean(axis=1), tap.min(axis=1), tap.max(axis=1)]) for tap in run(**each)[1:]]
        for each in inputs
    ]
    ranges = {}
    for name, each in zip(names[1:], zip(*summaries, strict=True), strict=True):
        means, lows, highs = np.swapaxes(each, 0, 1)
        mean = means.mean(axis=0)
        peak = np.maximum(highs - mean, mean - lows).mean(axis=0)
        ranges[name] = np.array([mean, np.maximum(peak, 1e-3)], np.float16)
    np.savez_compressed(out, allow_pickle=False, **ranges)

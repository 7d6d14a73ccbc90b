"""Fits the structured forest that `vision.detect_edges` runs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import sklearn
from numpy.lib.stride_tricks import sliding_window_view
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from sklearn.tree import DecisionTreeRegressor

from edgewise.errors import InvalidInputError
from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel
from edgewise.vision.edges.channels import CHANNELS, COLOUR_CHANNELS, LAYERS, MARGIN, edge_channels
from edgewise.vision.edges.forest import LEAF_UNIT, PATCH, predict_boundary, probe_offsets

#: The share of the remaining error that each tree corrects.
_LEARNING_RATE = 0.3
#: A node draws this many tests, and scikit-learn chooses among the few that correlate best with the labels.
_CANDIDATES, _SHORTLIST = 192, 8
#: A node chooses its split on at most this many of its samples.
_SAMPLES_PER_SPLIT = 2000
#: How far from the window's centre the probes of each layer scatter, in cells.
_PROBE_SPREAD = np.array([2, 3, 4.5])
_SCALES = (0.7, 0.85, 1.0, 1.0, 1.0)


class Example(NamedTuple):
    rgb: Array
    #: float32, for each pixel: the share of annotators who drew a boundary on it.
    boundary: Array


class _Samples(NamedTuple):
    #: The channels of all the images, one below another.
    atlas: Array
    #: Where each sample's window begins in the flattened atlas.
    corners: Array
    #: N x PATCH²: what the forest so far gets wrong around each sample, and the same blurred.
    patches: Array
    labels: Array


def train_edges(
    bsds: Path, out: Path, trees: int = 20, samples: int = 500_000, min_leaf: int = 200, seed: int = 0
) -> None:
    """Fit an edge forest, and save it as `out`.

    Args:
        bsds: a folder laid out as BSDS500 is, with images/train/NAME.jpg and groundTruth/train/NAME.mat.
        trees: the detector's time grows with their number.
        samples: how many patches each tree learns from.
        min_leaf: the fewest patches in a leaf.
        seed: the same seed and data give the same forest.
    """
    if min(trees, samples, min_leaf) < 1:
        raise InvalidInputError("trees, samples and min_leaf must each be at least 1")
    paths = sorted((bsds / "images" / "train").glob("*.jpg"))
    if not paths:
        raise InvalidInputError(f"{bsds / 'images' / 'train'} holds no .jpg images")
    examples = [_read_example(path, bsds / "groundTruth" / "train" / f"{path.stem}.mat") for path in paths]
    out.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(out, allow_pickle=False, **fit_forest(examples, trees, samples, min_leaf, seed))


def read_boundaries(path: Path) -> list[Array]:
    """Each annotator's boundary map, from a BSDS500 ground truth file."""
    try:
        return [person["Boundaries"][0, 0] for person in loadmat(path)["groundTruth"][0]]
    except (OSError, LookupError, ValueError, MatReadError) as error:
        raise InvalidInputError(f"cannot read BSDS500 boundaries from {path}: {error}") from error


def _read_example(image: Path, truth: Path) -> Example:
    boundary = np.array(read_boundaries(truth), np.float32).mean(axis=0)
    rgb = cv2.imread(str(image), cv2.IMREAD_COLOR_RGB)
    if rgb is None or rgb.shape[:2] != boundary.shape or min(boundary.shape) < 2 * PATCH:
        raise InvalidInputError(f"{image} must be an image the size of its boundaries, at least 16 x 16")
    return Example(rgb, boundary)


def fit_forest(
    examples: Sequence[Example], trees: int, samples: int, min_leaf: int, seed: int = 0
) -> dict[str, Array]:
    """The arrays of a forest in which each tree corrects the ones before it."""
    rng = np.random.default_rng(seed)
    forest = _Forest()
    with sklearn.config_context(skip_parameter_validation=True):
        for _ in range(trees):
            forest.grow_tree(_draw_samples(examples, forest.arrays(), samples, rng), min_leaf, rng)
    return forest.arrays()


def _vary(example: Example, rng: np.random.Generator) -> Example:
    """The example scaled, mirrored, turned and relit at random, with its boundary on the grid of cells."""
    rgb, boundary = example
    if rng.random() < 0.5:
        rgb, boundary = rgb[:, ::-1], boundary[:, ::-1]
    if rng.random() < 0.3:
        rgb, boundary = rgb.transpose(1, 0, 2), boundary.T
    scale = rng.choice(_SCALES)
    rows, columns = (2 * int(side * scale / 4) for side in boundary.shape)
    if scale == 1:  # resampling by a hair would blur it
        rgb, boundary = rgb[: 2 * rows, : 2 * columns], boundary[: 2 * rows, : 2 * columns]
    rgb = cv2.resize(rgb, (2 * columns, 2 * rows), interpolation=cv2.INTER_AREA)
    curve = 255 * np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.05, 3))
    rgb = cv2.LUT(rgb, np.rint(curve).astype(np.uint8)[None])
    return Example(rgb, cv2.resize(boundary, (columns, rows), interpolation=cv2.INTER_AREA) * (2 / scale))


def _draw_samples(
    examples: Sequence[Example], forest: Mapping[str, Array], count: int, rng: np.random.Generator
) -> _Samples:
    varied = [_vary(example, rng) for example in examples]
    heights, widths = np.array([example.boundary.shape for example in varied]).T + 2 * MARGIN
    atlas = np.zeros((LAYERS, heights.sum(), widths.max(), CHANNELS), np.uint8)
    corners, patches, labels = [], [], []
    for (rgb, boundary), top in zip(varied, heights.cumsum() - heights, strict=True):
        layers, _ = edge_channels(rgb)
        atlas[:-1, top : top + layers.shape[1], : layers.shape[2]] = layers[:-1]
        predicted = predict_boundary(layers, forest, spacing=2)
        # Most cells are plainly no boundary: look more often at those that look like one.
        odds = 1 + 2 * np.clip(10 * cv2.blur(predicted, (5, 5)), 0, 1, dtype=float)
        chosen = rng.choice(odds.size, -(-count // len(varied)), p=odds.ravel() / odds.sum())
        y, x = np.divmod(np.sort(chosen), odds.shape[1])
        corners.append((top + y) * atlas.strides[1] + x * CHANNELS)
        error = (boundary - predicted).astype(np.float32)
        patches.append(_patches_at(error, y, x))
        labels.append(_patches_at(cv2.GaussianBlur(error, (0, 0), 1), y, x))
    return _Samples(atlas, *map(np.concatenate, (corners, patches, labels)))


def _patches_at(cells: Array, y: Array, x: Array) -> Array:
    windows = sliding_window_view(np.pad(cells, PATCH // 2, "symmetric"), (PATCH, PATCH))
    return np.reshape(windows[y, x], (-1, PATCH**2))


class _Tests:
    """Random questions about a window: one channel's value at a probe, or its difference between two."""

    def __init__(self, samples: _Samples, rng: np.random.Generator, count: int = 50_000) -> None:
        layer, channel = rng.integers(LAYERS - 1, size=count), rng.integers(CHANNELS, size=count)
        places = rng.normal(MARGIN - 0.5, _PROBE_SPREAD[layer, None, None], (count, 2, 2))
        self.probes = np.empty((count, 2, 4), np.uint8)
        self.probes[..., 0], self.probes[..., 3] = layer[:, None], channel[:, None]
        self.probes[..., 1:3] = np.clip(np.rint(places), 0, 2 * MARGIN)
        single = rng.random(count) < 0.25
        self.probes[single, 1] = LAYERS - 1, 0, 0, 0
        #: Which side is the brighter or the redder seldom matters, so most colour tests ignore it.
        self.unsigned = ~single & (rng.random(count) < np.where(channel < COLOUR_CHANNELS, 0.9, 0.4))
        self._offsets = probe_offsets(self.probes, np.array(samples.atlas.strides))
        self._samples = samples

    def measure(self, members: Array, tests: Array) -> Array:
        """float32, members x tests."""
        values, corners = self._samples.atlas.ravel(), self._samples.corners[members]
        return _differences(values, corners, self._offsets[tests], self.unsigned[tests])


@kernel
def _differences(values: Array, corners: Array, offsets: Array, unsigned: Array) -> Array:
    measured = np.empty((len(corners), len(offsets)), np.float32)
    for i, corner in enumerate(corners):
        window = values[corner:]
        for j in range(len(offsets)):
            difference = np.float32(window[offsets[j, 0]]) - np.float32(window[offsets[j, 1]])
            measured[i, j] = abs(difference) if unsigned[j] else difference
    return measured


def _choose_split(
    members: Array, labels: Array, tests: _Tests, min_leaf: int, rng: np.random.Generator
) -> tuple[int, int] | None:
    """The test that best divides the samples `members`, and the highest value on its lower side."""
    if len(members) < 2.5 * min_leaf:
        return None
    stride = 1 + len(members) // _SAMPLES_PER_SPLIT
    some = members[::stride]
    target = _main_variation(labels[some], rng)

    drawn = rng.integers(len(tests.probes), size=_CANDIDATES * min(stride, 4))
    measured = tests.measure(some, drawn)
    centred = measured - measured.mean(axis=0)
    explained = (target @ centred) ** 2 / (np.einsum("ij,ij->j", centred, centred) + 1)
    best = np.argsort(-explained, kind="stable")[:_SHORTLIST]

    smallest = max(min_leaf // stride, len(some) // 20, 1)
    stump = DecisionTreeRegressor(max_depth=1, min_samples_leaf=smallest, random_state=0)
    tree = stump.fit(measured[:, best], target, check_input=False).tree_
    return (drawn[best[tree.feature[0]]], int(np.floor(tree.threshold[0]))) if tree.node_count > 1 else None


def _main_variation(labels: Array, rng: np.random.Generator) -> Array:
    """One number for each patch, on which an ordinary split can be scored: the structured forest's idea.

    Two power iterations from a random start only near the first principal component, so trees differ more.
    """
    labels = labels - labels.mean(axis=0)
    axis = rng.standard_normal(PATCH**2, np.float32)
    for _ in range(2):
        axis = labels.T @ (labels @ axis)
        axis /= np.linalg.norm(axis) + 1e-20
    return np.asarray(labels @ axis)


class _Forest:
    """A forest as it grows. Until `arrays` numbers them, a child that is a leaf is minus its index."""

    def __init__(self) -> None:
        self._roots: list[int] = []
        self._probes: list[Array] = []
        self._splits: list[list[int]] = []
        self._patches = [np.zeros(PATCH**2)]

    def grow_tree(self, samples: _Samples, min_leaf: int, rng: np.random.Generator) -> None:
        tests = _Tests(samples, rng)

        def grow(members: Array) -> int:
            chosen = _choose_split(members, samples.labels, tests, min_leaf, rng)
            if chosen is None:
                self._patches.append(_LEARNING_RATE * samples.patches[members].mean(axis=0))
                return 1 - len(self._patches)
            test, highest = chosen
            lowest = -highest if tests.unsigned[test] else -255
            node = len(self._splits)
            self._probes.append(tests.probes[test])
            self._splits.append([-lowest, highest - lowest])
            inside = tests.measure(members, np.array([test]))[:, 0] <= highest
            self._splits[node] += grow(members[inside]), grow(members[~inside])
            return node

        self._roots.append(grow(np.arange(len(samples.corners))))

    def arrays(self) -> dict[str, Array]:
        """The model, in the layout that `vision.edges` describes."""
        splits, roots = np.array([*self._splits, [0, 0, 0, 0]]), np.array(self._roots, int)
        for nodes in (splits[:, 2:], roots):
            nodes[nodes < 0] = len(self._splits) - nodes[nodes < 0]
        patches = np.clip(np.rint(LEAF_UNIT * np.array(self._patches)), -127, 127)
        return {
            "roots": roots.astype(np.uint32),
            "probes": np.array([*self._probes, np.zeros((2, 4))], np.uint8),
            "splits": splits.astype(np.uint32),
            "patches": patches.astype(np.int8).reshape(-1, PATCH, PATCH),
        }

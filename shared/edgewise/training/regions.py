"""Fits the models of photo search: the codebook of Bag of Regions, and the axes of the appearance vector."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.imaging.decode import decode
from edgewise.vision.arrays import Array
from edgewise.vision.regions.appearance import ASPECTS, AXES, describe_aspects
from edgewise.vision.regions.region_sets import CODEBOOK_WORDS, RegionSet, describe_regions, pooled_cedd
from edgewise.vision.regions.segmentation import cell_side, segment_cells
from edgewise.vision.vectors import unit

#: Fewer pictures than this cannot show which of an aspect's axes matter.
LEAST_PICTURES = 100


def train_region_codebook(pictures: Iterable[Path], out: Path) -> None:
    """Cluster the regions of `pictures` by k-means, and write the words to `out` (region_codebook.npz)."""
    from sklearn.cluster import KMeans

    found = [_regions(decode(path).pixels) for path in pictures]
    distinct = len({row.tobytes() for regions in found for row in regions.descriptors})
    if distinct < CODEBOOK_WORDS:
        raise InvalidInputError(
            f"a codebook needs {CODEBOOK_WORDS} different regions, and these pictures have {distinct}: "
            "give more pictures"
        )
    descriptors = np.concatenate([regions.descriptors for regions in found])
    weights = np.concatenate([regions.weights for regions in found])
    clusters = KMeans(CODEBOOK_WORDS, max_iter=30, random_state=0).fit(descriptors, sample_weight=weights)
    np.savez_compressed(out, words=unit(clusters.cluster_centers_))


def train_appearance(pictures: Iterable[Path], out: Path) -> None:
    """Fit each aspect's mean and principal axes to `pictures`, and write them to `out` (appearance.npz)."""
    from sklearn.decomposition import PCA

    pixels = (decode(path).pixels for path in pictures)
    described = [describe_aspects(rgb, pooled_cedd(_regions(rgb))) for rgb in pixels]
    if len(described) < LEAST_PICTURES:
        raise InvalidInputError(f"appearance needs {LEAST_PICTURES} pictures or more, not {len(described)}")
    model: dict[str, Any] = {}
    for name in ASPECTS:
        pca = PCA(AXES, svd_solver="full").fit([each[name] for each in described])
        # Half-way whitening: it lifts the telling minor axes, where the whole way would lift noise too.
        scales = (pca.explained_variance_ + 1e-6) ** -0.25
        model[f"{name}_mean"] = pca.mean_.astype(np.float32)
        model[f"{name}_axes"] = np.ascontiguousarray(pca.components_.T * scales, np.float32)
    np.savez_compressed(out, **model)


def _regions(rgb: Array) -> RegionSet:
    return describe_regions(rgb, segment_cells(rgb), cell_side(*rgb.shape[:2]))

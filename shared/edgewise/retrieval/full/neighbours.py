"""Who is whose neighbour, by both networks."""

from collections.abc import Collection

import numpy as np

from edgewise.analysis.feature import Record
from edgewise.analysis.features.text import meaning
from edgewise.analysis.recipe import Recipe
from edgewise.retrieval.deep import neighbours
from edgewise.vision.arrays import Array
from edgewise.vision.vectors import unit

#: SigLIP 2 is the better judge of what kind of thing is shown, and DINOv2 of which one.
_MEANING_SHARE = 0.7


def centred(records: Collection[Record], recipe: Recipe) -> Array:
    """Their embeddings without what all photos share, which spreads their cosines."""
    return unit(np.array([record[meaning] for record in records]) - recipe.model("meanings")["photo_mean"])


def likeness(records: Collection[Record], recipe: Recipe) -> Array:
    meanings = centred(records, recipe)
    alike: Array = (1 - _MEANING_SHARE) * neighbours.likeness(
        records
    ) + _MEANING_SHARE * meanings @ meanings.T
    return alike

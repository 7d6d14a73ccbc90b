"""SigLIP 2's features: what a picture and its boxes show, in a space that words share."""

from typing import NamedTuple

import numpy as np

from edgewise.analysis.family import Family, Space
from edgewise.analysis.feature import Analysis, feature
from edgewise.analysis.features import network
from edgewise.analysis.features.network import box_codes
from edgewise.analysis.recipe import Recipe
from edgewise.networks import fetch_towers, load_image_tower, load_text_tower
from edgewise.networks.siglip2 import SIZE
from edgewise.networks.siglip2.image import Embeddings
from edgewise.v1.features_pb2 import Features
from edgewise.v1.image_pb2 import KIND_CROP, KIND_PICTURE
from edgewise.vision.arrays import Array
from edgewise.vision.nibbles import Nibbles, to_nibbles
from edgewise.vision.shapes.cutouts import on_square_paper
from edgewise.vision.vectors import unit

#: A crop of a tracked thing is small, and there are many.
_CROP_PATCHES = 64
#: The best box's part in how well words fit a picture. The rest is the whole picture's.
_BOX_SHARE = 0.25
#: At 0 the hubness is the mean fit of the reference phrases. The higher, the more it is that of the best few.
_HUB_SHARPNESS = 50


class BoxMeanings(NamedTuple):
    #: uint8 rows of x, y, width and height, in 255ths of the picture's sides. A crop has none.
    boxes: Array
    #: Each box's embedding less the whole picture's, as `Nibbles`.
    codes: Array
    steps: Array

    def gains(self, embedding: Array) -> Array:
        """How much closer to `embedding` each box is than the whole picture."""
        return Nibbles(self.codes, self.steps).dot(embedding)


def fit(whole: Array, box_gains: Array) -> Array:
    """How well embeddings fit a picture, given their cosines with it and a row of gains for each box."""
    return whole + _BOX_SHARE * box_gains.max(axis=0) if len(box_gains) else whole


def _is_crop(analysis: Analysis) -> bool:
    return analysis.image is not None and analysis.image.kind == KIND_CROP


@feature("meaning_boxes")
def meaning_boxes(analysis: Analysis) -> Array:
    """The deep family's, which a deep index has stored."""
    return np.zeros((0, 4), np.uint8) if _is_crop(analysis) else analysis[box_codes].boxes


@feature("tower_embeddings")
def tower_embeddings(analysis: Analysis) -> Embeddings:
    tower = load_image_tower(analysis.recipe.model_folders)
    if _is_crop(analysis):
        return tower(analysis.rgb, patches=_CROP_PATCHES)
    return tower(analysis.rgb, analysis[meaning_boxes] / 255)


@feature("meaning")
def meaning(analysis: Analysis) -> Array:
    """The whole picture's embedding: a unit vector, in float16."""
    return analysis[tower_embeddings].whole.astype(np.float16)


@feature("box_meanings")
def box_meanings(analysis: Analysis) -> BoxMeanings:
    whole, boxes = analysis[tower_embeddings]
    return BoxMeanings(analysis[meaning_boxes], *to_nibbles(boxes - whole))


@feature("hubness")
def hubness(analysis: Analysis) -> Array:
    """How well the picture fits phrases at large. Some pictures are near to any words, which says nothing."""
    whole, boxes = analysis[tower_embeddings]
    phrases = unit(analysis.recipe.model("meanings")["phrases"]).T
    fits = fit(whole @ phrases, (boxes - whole) @ phrases)
    return np.array([np.log(np.exp(_HUB_SHARPNESS * fits).mean()) / _HUB_SHARPNESS], np.float32)


def text_query(text: str, recipe: Recipe) -> Analysis:
    """A query of words, which has no picture."""
    known = Features()
    query_text.pack(np.frombuffer(text.encode(), np.uint8), known.by_name[query_text.name])
    return Analysis(b"", recipe, known)


@feature("query_text")
def query_text(query: Analysis) -> Array:
    """UTF-8. A query that is a picture has none."""
    return np.zeros(0, np.uint8)


@feature("text_meaning")
def text_meaning(query: Analysis) -> Array:
    return load_text_tower(query.recipe.model_folders)(query[query_text].tobytes().decode())


@feature("drawing_meaning")
def drawing_meaning(query: Analysis) -> Array:
    """Without the mean of all drawings, what is left says what is drawn."""
    drawn = load_image_tower(query.recipe.model_folders)(on_square_paper(query.rgb)).whole
    return unit(drawn - query.recipe.model("meanings")["drawing_mean"])


def _fetch(recipe: Recipe) -> None:
    fetch_towers(recipe.model_folders)


MEANINGS = Space(meaning, "dense", SIZE)

FAMILY = Family(
    "text",
    version=1,
    needs=(network.FAMILY,),
    kinds=(KIND_PICTURE, KIND_CROP),
    models=("meanings",),
    spaces=(MEANINGS,),
    record=(meaning, box_meanings, hubness),
    prepare=_fetch,
)

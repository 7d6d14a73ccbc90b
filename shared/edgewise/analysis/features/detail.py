"""Detail: the fine keypoints of a large photo, which its working image is too small to have.

They are found once, in the original, and kept in a blob. That outlives any recipe, so they always use SIFT
and the shipped vocabulary.
"""

import numpy as np

from edgewise.analysis.family import Family, Space, Sparse
from edgewise.analysis.feature import Analysis, feature
from edgewise.analysis.features.keypoints import QUERY_KEYPOINTS, query_keypoints, surest_words
from edgewise.models import shipped_model
from edgewise.v1.features_pb2 import Features
from edgewise.vision.arrays import Array
from edgewise.vision.keypoints.detail import WORD_BITS, Detail, find_detail
from edgewise.vision.keypoints.detection import Keypoints, find_keypoints
from edgewise.vision.keypoints.geometry import Landmarks, pack_places
from edgewise.vision.keypoints.words import signatures

#: Words are indexed by their cell of a grid of this many each way, since a whole photo has too many of a
#: small thing's words by chance.
_GRID = 3
CELLS = _GRID**2
#: The term that every picture with detail has.
ANY_DETAIL = Sparse(np.array([CELLS << WORD_BITS], np.uint32), np.ones(1, np.float32))
_MOST_QUERY_WORDS = 400


def packed_detail(grey: Array) -> Features:
    """What is kept of a large photo, given as `decode_with_detail` gives it."""
    packed = Features()
    detail.pack(find_detail(grey, shipped_model("vocabulary")), packed.by_name[detail.name])
    return packed


def query_from_detail(stored: Detail, left: float, top: float, width: float, height: float) -> Features:
    """What a query knows already when it is a box on a stored photo, in units of that one's longer side."""
    places = stored.places() - (left, top, 0, 0)
    inside = ((places[:, :2] >= 0) & (places[:, :2] < (width, height))).all(axis=1)
    words, known = np.unique(stored.words()[inside]), Features()
    points = Landmarks(pack_places(places[inside], max(width, height)), stored.signatures[:, inside])
    detail_landmarks.pack(points, known.by_name[detail_landmarks.name])
    detail_query.pack(Sparse(words, np.ones(len(words), np.float32)), known.by_name[detail_query.name])
    return known


def in_cell(words: Sparse, cell: int) -> Sparse:
    return Sparse(words.indices | np.uint32(cell << WORD_BITS), words.values)


@feature("detail")
def detail(analysis: Analysis) -> Detail:
    """A large photo brings its own along, so this is that of any other picture."""
    return Detail.none()


@feature("detail_words")
def detail_words(analysis: Analysis) -> Sparse:
    points = analysis[detail]
    if not len(points.codes):
        return Sparse(np.zeros(0, np.uint32), np.zeros(0, np.float32))
    places = points.places()[:, :2]
    column, row = np.minimum(_GRID * places / places.max(axis=0), _GRID - 1).astype(np.uint32).T
    terms = np.union1d((row * _GRID + column) << WORD_BITS | points.words(), ANY_DETAIL.indices)
    return Sparse(terms, np.ones(len(terms), np.float32))


@feature("detail_keypoints")
def _query_points(query: Analysis) -> Keypoints:
    if query.recipe.parameters["objects.keypoints"] == "sift":
        return query[query_keypoints]
    return find_keypoints(query.rgb, QUERY_KEYPOINTS, every_angle=True)


@feature("detail_landmarks")
def detail_landmarks(query: Analysis) -> Landmarks:
    places, descriptors = query[_query_points]
    packed = pack_places(places, max(query.rgb.shape[:2]))
    return Landmarks(packed, signatures(descriptors, shipped_model("vocabulary")))


@feature("detail_query")
def detail_query(query: Analysis) -> Sparse:
    """What to ask `DETAIL_WORDS` for, `in_cell` after cell."""
    return surest_words(query[_query_points], shipped_model("vocabulary"), _MOST_QUERY_WORDS)


DETAIL_WORDS = Space(detail_words, "sparse")

FAMILY = Family(
    "detail",
    version=1,
    carried=dict.fromkeys(("edge", "grouping", "segmentation"), (detail,)),
    spaces=(DETAIL_WORDS,),
    reads_pixels=False,
)

"""Entries for a large index: the analyses of 3,225 real photos, and any number that are made up from them.

A made-up entry takes one photo's record and moves each embedding towards a second photo's, and along the
difference of two more. So its vectors agree with its record, and are spread as real ones are. Its keypoints
and visual words are drawn from those of all the photos. It keeps the first photo's shapes, regions and
working image.
"""

import pickle
import uuid
from functools import cache

import numpy as np

from benchmarks.common import DATA, SCRATCH
from edgewise.analysis.family import Sparse
from edgewise.analysis.feature import Record
from edgewise.analysis.features.colour_layouts import colour_layouts, layout_codes, thumbnail
from edgewise.analysis.features.keypoints import landmarks, visual_words
from edgewise.analysis.features.network import box_centroids, box_codes, embedding, scene
from edgewise.analysis.features.regions import appearance_vector, digest, digest_term
from edgewise.analysis.features.text import hubness, meaning
from edgewise.analysis.profiles import make_recipe, prepare
from edgewise.analysis.stages import run_stages
from edgewise.client.metadata import make_metadata
from edgewise.engine.ingest.decoding import to_working
from edgewise.imaging.working import decode_working
from edgewise.v1.image_pb2 import KIND_PICTURE, STATE_SEARCHABLE, Image
from edgewise.v1.pipeline_pb2 import Picture
from edgewise.vision.keypoints.geometry import Landmarks
from edgewise.vision.regions.appearance import AXES
from edgewise.vision.thumbnails.templates import Thumbnail
from edgewise.vision.vectors import unit

#: The second photo's share lies between these. The difference of the other two has this weight.
SHARES, SCATTER = (0.25, 0.5), 0.3


def ukbench_views():
    """The first view of each object, which no index here holds, and the other three."""
    views = sorted(DATA.glob("ukbench/photos/*"))
    return views[::4], [path for number, path in enumerate(views) if number % 4]


def real_paths():
    sets = "voc/photos/*", "sketchy/photos/*/*", "flickr/photos/*"
    return sorted([*(path for pattern in sets for path in DATA.glob(pattern)), *ukbench_views()[1]])


@cache
def real_analyses(profile):
    """They are kept between runs."""
    recipe = make_recipe(profile)
    if not (kept := SCRATCH / f"analyses-{recipe.id}.pickle").exists():
        prepare(recipe)
        pictures = [Picture(jpeg=to_working(path.read_bytes()).jpeg) for path in real_paths()]
        for picture in pictures:
            picture.recipe = recipe.to_json()
            picture.features.CopyFrom(run_stages(picture).features)
        SCRATCH.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps([picture.SerializeToString() for picture in pictures]))
    return list(map(Picture.FromString, pickle.loads(kept.read_bytes())))


class Entries:
    """Entry n depends on n alone. The first ones are the real ones."""

    def __init__(self, profile):
        self.real = real_analyses(profile)
        self._records = [Record(picture.features) for picture in self.real]
        self._shapes = [decode_working(picture.jpeg).shape for picture in self.real]
        self._recipe = make_recipe(profile).to_json()
        shuffled = np.random.default_rng(0).permutation
        self._words = shuffled(np.concatenate([each[visual_words].indices for each in self._records]))
        places, signatures = zip(*(each[landmarks] for each in self._records), strict=True)
        self._places, self._signatures = shuffled(np.vstack(places)), shuffled(np.hstack(signatures), axis=1)

    def picture(self, number):
        random, first = np.random.default_rng(number), number % len(self.real)
        picture = Picture(recipe=self._recipe, features=self.real[first].features)
        picture.image.CopyFrom(self._image(number, first, random))
        if number != first:
            features = picture.features.by_name
            others = [self._records[other] for other in random.integers(len(self.real), size=3)]
            for feature, value in self._changes(features, [self._records[first], *others], random):
                del features[feature.name]
                feature.pack(value, features[feature.name])
        return picture

    def _image(self, number, first, random):
        """What a filter keeps has nothing to do with what an entry shows."""
        folder, shelf, cents, on_sale = random.integers([10, 1_000, 100_000, 2]).tolist()
        name, key = f"/photos/{folder}/{number}.jpg", str(uuid.UUID(bytes=random.bytes(16)))
        height, width, _ = self._shapes[first]
        image = Image(id=str(number), item_id=str(number), key=key, name=name, width=width, height=height)
        image.kind, image.state, image.file.path = KIND_PICTURE, STATE_SEARCHABLE, name.encode()
        image.source, image.blob = "real" if number == first else "made-up", f"{first % 256:02x}-{first}"
        image.MergeFrom(Image(metadata=make_metadata({"shelf": shelf, "price": cents / 100})))
        image.labels.extend(["sale"] * on_sale)
        image.capture_time.FromSeconds(1_700_000_000 + number)
        return image

    def _changes(self, stored, photos, random):
        own, share = photos[0], random.uniform(*SHARES)
        weights = np.array([1 - share, share, SCATTER, -SCATTER], np.float32)

        def mixed(values):
            return weights @ np.array(values, np.float32)

        def blended(first, second):
            return ((1 - share) * first + share * np.resize(second, first.shape)).astype(first.dtype)

        hashed = random.integers(2**32, size=4, dtype=np.uint32)
        yield digest, hashed
        yield digest_term, own[digest_term]._replace(indices=hashed[:1])
        yield thumbnail, Thumbnail(*map(blended, own[thumbnail], photos[1][thumbnail]))
        aspects = mixed([each[appearance_vector] for each in photos]).reshape(-1, AXES)
        yield appearance_vector, unit(aspects).astype(np.float16).ravel()
        yield from self._keypoints(own, random)
        if colour_layouts.name in stored:
            layouts = unit(blended(own[colour_layouts], photos[1][colour_layouts]))
            yield colour_layouts, layouts
            yield layout_codes, np.rint(127 * layouts).astype(np.int8)
        if embedding.name in stored:
            whole, regions = (
                unit(mixed(views)) for views in zip(*(each[scene] for each in photos), strict=True)
            )
            shift = weights[1:] @ np.array([each[embedding] for each in photos[1:]]) / weights[0]
            boxes = unit(own[box_codes].codes) + shift
            boxes *= 127 / np.abs(boxes).max(axis=1, keepdims=True)
            yield embedding, whole
            yield scene, own[scene]._make([whole.astype(np.float16), regions.astype(np.float16)])
            yield box_centroids, unit(own[box_centroids] + shift)
            yield box_codes, own[box_codes]._replace(codes=np.rint(boxes).astype(np.int8))
        if meaning.name in stored:
            yield meaning, unit(mixed([each[meaning] for each in photos])).astype(np.float16)
            yield hubness, mixed([each[hubness] for each in photos])

    def _keypoints(self, own, random):
        count, values = len(own[landmarks].places), own[visual_words].values
        start = random.integers(len(self._words) - count)
        words = np.unique(self._words[start : start + len(values)])
        yield visual_words, Sparse(words, values[: len(words)])
        yield (
            landmarks,
            Landmarks(self._places[start : start + count], self._signatures[:, start : start + count]),
        )

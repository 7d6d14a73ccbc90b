"""Search by sketch: python -m benchmarks.sketches [ablation] [boxes] [threshold] [timing]

Settings were chosen with the sketches of every other group, in sorted order, so only the rest are queries
here. The gallery is held in memory and searched exactly, which lets the variants share their edges;
`benchmarks.quality` goes through the real index.
"""

from functools import cache

import cv2
import numpy as np

from benchmarks.common import DATA, median_ms, print_table, read_rgb, run_named, use_one_core
from benchmarks.crops import overlap
from benchmarks.datasets import gallery_paths
from edgewise.analysis.feature import Analysis
from edgewise.analysis.features import edges, shapes
from edgewise.analysis.features.groups import edge_groups, sketch
from edgewise.analysis.profiles import make_recipe
from edgewise.imaging.drawings import read_drawing
from edgewise.retrieval.boxes import refine_boxes
from edgewise.retrieval.evaluation import evaluate
from edgewise.retrieval.labels import read_labels
from edgewise.retrieval.sketch import METHODS, score_records
from tests.gallery import ExactGallery

RECIPE = make_recipe("classic")
#: "scenes" has each of the chairs, small and off centre, in a voc photo.
MEASURES = {"sketchy": "mAP@100", "chairs": "top-1", "shoes": "top-1", "scenes": "top-10"}
NO_FADING = {"groups.fade_from": 1.0}
VARIANTS = {
    "default": ("elastic", {}),
    "proximity alone": ("elastic", {"groups.cues": "proximity"}),
    "continuity alone": ("elastic", {"groups.cues": "continuity"}),
    "no grouping": ("elastic", {"groups.cues": "none"}),
    "no groups faded or dropped": ("elastic", NO_FADING | {"groups.max_coarseness": 1.0}),
    "χ² in place of shifting parts": ("chi2", {}),
    "the paper: χ², frame only, no fading": ("frame", NO_FADING | {"groups.max_coarseness": 0.1}),
}


def scene(chair, number):
    """A chair cut from its white background, and set into a photo at 40 to 60% of the photo's height."""
    random = np.random.default_rng(number)
    photo = read_rgb(gallery_paths("voc")[number])
    side = int(min(photo.shape[:2]) * random.uniform(0.4, 0.6))
    solid = cv2.erode((chair.min(axis=2) < 235).astype(np.float32), np.ones((2, 2)))
    chair, solid = (cv2.resize(a, (side, side), interpolation=cv2.INTER_AREA) for a in (chair, solid))
    y, x = random.integers(0, np.subtract(photo.shape[:2], side))
    place = photo[y : y + side, x : x + side]
    place[:] = solid[..., None] * chair + (1 - solid[..., None]) * place
    return photo, np.add(cv2.boundingRect((solid > 0.5).view(np.uint8)), (x, y, 0, 0))


@cache
def load(name):
    """The labels with the held-out queries, each photo after the edge stage, and each query's frame."""
    pictures = read_labels(DATA / name.replace("scenes", "chairs") / "labels.csv")
    held_out = set(sorted({picture.group for picture in pictures})[1::2])
    pictures = [picture for picture in pictures if picture.in_gallery or picture.group in held_out]
    photos, queries = {}, {}
    for number, picture in enumerate(pictures):
        rgb = read_rgb(picture.path)
        if picture.in_gallery:
            frame = Analysis.from_rgb(scene(rgb, number)[0] if name == "scenes" else rgb, RECIPE)
            photos[picture.path] = frame.jpeg, frame.pack(edges.FAMILY.carried["edge"])
        else:
            queries[picture.path] = Analysis.from_rgb(read_drawing(rgb), RECIPE)
    return pictures, photos, queries


def gallery_of(photos, recipe=RECIPE):
    frames = {id: Analysis(jpeg, recipe, known) for id, (jpeg, known) in photos.items()}
    return ExactGallery(frames, shapes.FAMILY.record)


def ranked(method, query, gallery, limit):
    return sorted(METHODS[method](query, gallery, limit), key=lambda match: -match.score)


def measure(name, method, parameters):
    pictures, photos, queries = load(name)
    gallery = gallery_of(photos, make_recipe("classic", parameters))
    figures = evaluate(
        pictures, lambda path, limit: [m.id for m in ranked(method, queries[path], gallery, limit)]
    )
    return figures[MEASURES[name]]


def ablation():
    rows = ([title, *(measure(name, *variant) for name in MEASURES)] for title, variant in VARIANTS.items())
    print_table("Search by sketch", ["variant", *map(" ".join, MEASURES.items())], list(rows))


def boxes():
    """How often the box in the right scene is on the chair."""
    pictures, photos, queries = load("scenes")
    gallery, sketches = gallery_of(photos), {p.group: p.path for p in pictures if p.is_query}
    overlaps = []
    for number, picture in enumerate(pictures):
        if picture.in_gallery and picture.group in sketches:
            photo, truth = scene(read_rgb(picture.path), number)
            [match] = score_records(queries[sketches[picture.group]], gallery.records([picture.path]))
            [match] = refine_boxes("sketch", queries[sketches[picture.group]], [match], gallery)
            overlaps.append(overlap(np.multiply(match.box or (0, 0, 1, 1), photo.shape[1::-1] * 2), truth))
    print_table(
        "Boxes in scenes", ["IoU of 0.5 or more"], [[float(np.mean(np.greater_equal(overlaps, 0.5)))]]
    )


def threshold():
    """What share of the right photos, and of unrelated ones, reaches each score."""
    unrelated = gallery_of(
        {path: (Analysis.from_rgb(read_rgb(path), RECIPE).jpeg, None) for path in gallery_paths("voc")[300:]}
    )
    levels = np.array([0.5, 0.55, 0.6, 0.65, 0.7])
    rows = []
    for name in MEASURES:
        pictures, photos, queries = load(name)
        gallery, groups = gallery_of(photos), {picture.path: picture.group for picture in pictures}
        right, wrong = [], []
        for number, (path, query) in enumerate(queries.items()):
            own = gallery.records([id for id in gallery.ids if groups[id] == groups[path]])
            right += [match.score for match in score_records(query, own)]
            if number % 4 == 0:
                wrong += [match.score for match in score_records(query, unrelated.records(unrelated.ids))]
        for kind, scores in (("right photos", right), ("voc photos", wrong)):
            rows.append(
                [name, kind, *(f"{np.mean(np.greater_equal(scores, level)):.2%}" for level in levels)]
            )
    print_table("Share of pairs that reach a score", ["sketches", "against", *levels], rows)


def timing():
    frames = [Analysis.from_rgb(read_rgb(path), RECIPE) for path in gallery_paths("voc")[:200]]
    gallery = ExactGallery(dict(zip(gallery_paths("voc"), frames, strict=False)), shapes.FAMILY.record)
    drawings = [path.read_bytes() for path in sorted((DATA / "sketchy" / "sketches").rglob("*.png"))[::20]]
    steps = {"grouping": edge_groups, "sketch generation": sketch, "shape descriptors": shapes.window_codes}
    rows = [(title, median_ms(feature.compute, frames)) for title, feature in steps.items()]
    query = median_ms(
        lambda file: ranked("elastic", Analysis.from_rgb(read_drawing(file), RECIPE), gallery, 10), drawings
    )
    print_table("Median time", ["step", "ms"], [*rows, ("a query, without the vector store", query)])


if __name__ == "__main__":
    use_one_core()
    run_named(ablation, boxes, threshold, timing)

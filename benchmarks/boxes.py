"""The boxes of hits: python -m benchmarks.boxes [measure] [fit]

Three sets, each in two halves: `fit` uses one, and `measure` the other.
- scenes: a drawing of a chair, and a voc photo with that chair set into it.
- drawn: a sketchy drawing of a kind that voc has, and the photos that the network finds closest.
- cut out: a labelled voc object, and the other photos that the network finds closest.
In the last two a box is right if it is on any labelled object, since the labels name no kinds.
"""

import csv
import pickle
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.common import DATA, SCRATCH, print_table, read_rgb, run_named, use_one_core
from benchmarks.datasets import gallery_paths
from benchmarks.sketches import scene
from edgewise.analysis.feature import Analysis
from edgewise.analysis.features import network, shapes
from edgewise.analysis.profiles import make_recipe, prepare
from edgewise.imaging.drawings import read_drawing
from edgewise.retrieval.boxes import choosing, cues
from edgewise.retrieval.deep.boxes import find_box
from edgewise.retrieval.labels import read_labels
from edgewise.retrieval.sketch import score_records
from edgewise.v1.features_pb2 import Features
from edgewise.vision.boxes import overlaps

RECIPE = make_recipe("deep")
KINDS = "bicycle", "car_(sedan)", "cat", "motorcycle", "sailboat"
KEPT = [*shapes.FAMILY.record, network.scene, network.box_codes]
#: For each chooser, how much each set counts. Without the network, a hit is one because its shape fits.
FITTED_TO = {
    "BY_SHAPE": {"scenes": 1, "drawn": 0.15},
    "BY_SHAPE_AND_NETWORK": {"scenes": 1, "drawn": 0.7},
    "BY_NETWORK": {"cut out": 1},
}
NETWORK_CUES = "network lead", "holds the best"


def analysed(name, make, features):
    """An analysis of `make()`, with `features` kept between runs."""
    path = SCRATCH / "boxes" / RECIPE.id / name
    if not path.exists():
        prepare(RECIPE)
        analysis = Analysis.from_rgb(make(), RECIPE)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps((analysis.jpeg, analysis.pack(features).SerializeToString())))
    jpeg, known = pickle.loads(path.read_bytes())
    return Analysis(jpeg, RECIPE, Features.FromString(known))


def drawing(path):
    name = f"{Path(path).parent.name}-{Path(path).name}"
    features = [shapes.drawn_histograms, network.drawing_embedding]
    return analysed(name, lambda: read_drawing(read_rgb(path)), features)


@cache
def voc():
    """Each photo's analysis, and its objects' boxes in pixels."""
    labelled = {}
    with (DATA / "voc" / "boxes.csv").open() as file:
        for path, *box in list(csv.reader(file))[1:]:
            labelled.setdefault(Path(path).name, []).append(list(map(int, box)))
    return [
        (analysed(Path(path).name, lambda path=path: read_rgb(path), KEPT), np.array(boxes))
        for path in gallery_paths("voc")
        if (boxes := labelled.get(Path(path).name))
    ]


def closest(embedding, count):
    sightings = [find_box(embedding, photo) for photo, _ in voc()]
    return [voc()[row] for row in np.argsort([-seen.whole - seen.best for seen in sightings])[:count]]


def scenes(held_out):
    """The half that is held out is that of `benchmarks.sketches`."""
    pictures = read_labels(DATA / "chairs" / "labels.csv")
    measured = set(sorted({picture.group for picture in pictures})[1::2])
    drawings = {picture.group: picture.path for picture in pictures if picture.is_query}
    for number, picture in enumerate(each for each in pictures if each.in_gallery or each.group in measured):
        if picture.in_gallery and (picture.group in measured) == held_out:
            photo, truth = scene(read_rgb(picture.path), number)
            query = drawing(drawings[picture.group])
            stored = analysed(f"scene-{number}", lambda photo=photo: photo, KEPT)
            yield query, query[network.drawing_embedding], stored, truth[None]


def drawn(held_out):
    for kind in KINDS:
        for path in sorted((DATA / "sketchy" / "sketches" / kind).iterdir())[held_out:8:2]:
            query = drawing(path)
            for photo, truth in closest(query[network.drawing_embedding], 8):
                yield query, query[network.drawing_embedding], photo, truth


def cut_out(held_out):
    for number, (source, boxes) in list(enumerate(voc()))[6 * held_out :: 12]:
        x, y, width, height = boxes[0]
        crop = source.rgb[y : y + height, x : x + width]
        sought = analysed(f"object-{number}", crop.copy, [network.embedding])[network.embedding]
        for photo, truth in closest(sought, 6):
            if photo is not source:
                yield None, sought, photo, truth


@cache
def examples(name, held_out):
    """Each pair's candidates and true boxes, and its box before refinement by shape and by network."""
    found = []
    for query, sought, photo, truth in {"scenes": scenes, "drawn": drawn, "cut out": cut_out}[name](held_out):
        candidates = cues.by_shape(query, photo, photo.rgb) if query else cues.proposed(photo)
        before = query and score_records(query, {"": photo})[0].box, find_box(sought, photo).box
        true_boxes = truth / np.tile(photo.rgb.shape[1::-1], 2)
        found.append((cues.with_network(candidates, sought, photo), true_boxes, before))
    return found


def fitted(chooser):
    sets = FITTED_TO[chooser].items()
    chosen = [(*each[:2], weight) for name, weight in sets for each in examples(name, False)]
    names = [name for name in chosen[0][0].cues if chooser != "BY_SHAPE" or name not in NETWORK_CUES]
    model = LogisticRegression(C=100, max_iter=2000).fit(
        np.vstack([np.column_stack([candidates.cues[name] for name in names]) for candidates, *_ in chosen]),
        np.hstack([overlaps(candidates.boxes, truth).max(axis=1) >= 0.55 for candidates, truth, _ in chosen]),
        np.hstack([np.full(len(candidates.boxes), weight) for candidates, _, weight in chosen]),
    )
    weights = dict(zip(names, model.coef_[0].round(1).tolist(), strict=True))
    return getattr(choosing, chooser)._replace(weights=weights, bias=model.intercept_.round(1).item())


def fit():
    for chooser in FITTED_TO:
        print(chooser, "=", fitted(chooser))


def shares(boxes, truths):
    """Of boxes that are right, and of those that are wrong. The rest are not given."""
    fits = [overlaps(np.array([box]), truth).max() for box, truth in zip(boxes, truths, strict=True) if box]
    return sum(fit >= 0.5 for fit in fits) / len(boxes), sum(fit < 0.5 for fit in fits) / len(boxes)


def measure():
    rows = []
    for chooser, sets in FITTED_TO.items():
        for name in sets:
            candidates, truths, before = zip(*examples(name, True), strict=True)
            after = [choosing.choose(each, getattr(choosing, chooser)) for each in candidates]
            deep = chooser != "BY_SHAPE"
            figures = *shares([boxes[deep] for boxes in before], truths), *shares(after, truths)
            rows.append([name, "deep" if deep else "classic", len(truths), *figures])
    header = ["set", "profile", "hits", "right before", "wrong before", "right", "wrong"]
    print_table("Boxes, at an IoU of 0.5", header, rows)


if __name__ == "__main__":
    use_one_core()
    run_named(measure, fit)

"""Reading the labelled sets, and keeping the pictures that are made from them."""

import csv
from functools import cache

from benchmarks.common import DATA, SCRATCH, read_rgb
from edgewise.imaging.working import encode_jpeg
from edgewise.retrieval.labels import read_labels


@cache
def gallery_paths(name):
    return [picture.path for picture in read_labels(DATA / name / "labels.csv") if picture.in_gallery]


def voc_queries():
    """Each crop's pixels, its photo's path, and its box there."""
    pictures = read_labels(DATA / "voc" / "labels.csv")
    photos = {picture.group: picture.path for picture in pictures if picture.in_gallery}
    with (DATA / "voc" / "crop_boxes.csv").open() as file:
        boxes = {path.split("/")[-1]: list(map(int, box)) for path, *box in list(csv.reader(file))[1:]}
    queries = (picture for picture in pictures if picture.is_query)
    return [(read_rgb(q.path), photos[q.group], boxes[q.path.split("/")[-1]]) for q in queries]


def saved(name, make, quality=95):
    """The path of a made-up picture, which is written once."""
    path = SCRATCH / "pictures" / f"{name}.jpg"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_jpeg(make(), quality))
    return str(path.resolve())

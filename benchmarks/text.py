"""Search by text: python -m benchmarks.text [timing | captions | scenes | thresholds | scale]..."""

import csv
import json
import tempfile
import time
import uuid
from pathlib import Path

import numpy as np
import psutil

import edgewise
from benchmarks.common import (
    DATA,
    SCRATCH,
    disk_bytes,
    index_of,
    memory_mb,
    print_table,
    read_rgb,
    run_named,
    timed_ms,
    use_one_core,
)
from benchmarks.crops import overlap
from benchmarks.network import SCENES_OF_A_KIND
from benchmarks.network import scenes as pasted_scenes
from edgewise.analysis.feature import Record
from edgewise.analysis.features.text import meaning
from edgewise.analysis.stages import run_stages
from edgewise.engine.index.accepting import accept
from edgewise.imaging.working import encode_working
from edgewise.networks import load_image_tower
from edgewise.networks.files import built_file, source_file
from edgewise.networks.siglip2 import SIGLIP2_BASE, image
from edgewise.networks.siglip2.image_graph import build_image_graph
from edgewise.networks.siglip2.weights import tower_weights
from edgewise.protocol.ids import version_at
from edgewise.retrieval.evaluation import measures
from edgewise.retrieval.labels import read_labels
from edgewise.samples import PHOTOS
from edgewise.v1.image_pb2 import KIND_PICTURE, STATE_PENDING, Image
from edgewise.v1.pipeline_pb2 import Picture
from edgewise.vision.vectors import unit
from tests.commands import FREE_PORTS, started

LEVELS = 0.4, 0.5, 0.6, 0.7
REAL_ANALYSES = 250


def first_captions():
    with (DATA / "flickr" / "captions.csv").open(newline="") as file:
        rows = reversed(list(csv.DictReader(file)))
    return dict(sorted({str(DATA / "flickr" / row["path"]): row["text"] for row in rows}.items()))


def spoken(kind):
    return kind.removesuffix("_(sedan)").replace("_", " ")


def timing():
    """Against the same graph in float, with nothing merged or left out. Both include resizing."""
    sets = "voc", "flickr", "ukbench", "caltech"
    photos = [
        read_rgb(path) for name in sets for path in sorted((DATA / name).rglob("photos/**/*.jpg"))[7::40][:7]
    ]
    with tempfile.NamedTemporaryFile(suffix=".onnx") as graph:
        graph.write(build_image_graph(tower_weights(source_file(SIGLIP2_BASE), "vision_model."), {}))
        graph.flush()
        towers = image.ImageTower(Path(graph.name), built_file(image.FILES[1])), load_image_tower()
    times, cosines = [], []
    for rgb in photos:  # in turns, so that a busy machine slows both alike
        embeddings = []
        for tower in towers:
            start = time.process_time()
            embeddings.append(tower(rgb).whole)
            times.append(1000 * (time.process_time() - start))
        cosines.append(np.dot(*embeddings))
    exact, ours = np.median(np.reshape(times, (-1, 2)), axis=0)
    row = [
        f"{exact:.0f}",
        f"{ours:.0f}",
        f"{exact / ours:.2f}x",
        f"{np.mean(cosines):.4f}",
        f"{min(cosines):.4f}",
    ]
    print_table("The image tower on one core", ["float, ms", "ours, ms", "speed", "cosine", "lowest"], [row])


def captions():
    """Each flickr photo, by its first caption."""
    queries, rows = first_captions(), []
    with index_of(list(queries), "flickr", "full") as index:
        for method in ("full", "embedding"):
            right = [
                [hit.name == path for hit in index.search(text=text, limit=5, method=method)]
                for path, text in queries.items()
            ]
            rows.append([method, np.mean(right, axis=0)[0], np.any(right, axis=1).mean()])
    print_table("flickr, by the first caption", ["method", "top-1", "top-5"], rows)


def scenes():
    """The pasted scenes, by their categories' names. A right hit without a box counts as misplaced."""
    pasted, rows = pasted_scenes()[0], []
    with index_of(list(pasted), "scenes", "full") as index:
        for method in ("full", "embedding"):
            figures, overlaps = [], []
            for kind in sorted({kind for kind, _ in pasted.values()}):
                hits = index.search(text=spoken(kind), limit=100, method=method)
                figures.append(measures([pasted[hit.name][0] == kind for hit in hits], SCENES_OF_A_KIND, 5))
                right = [hit for hit in hits[:10] if pasted[hit.name][0] == kind]
                overlaps += [overlap(hit.box, pasted[hit.name][1]) if hit.box else 0 for hit in right]
            placed = (np.mean(np.array(overlaps) >= least) for least in (0.3, 0.5))
            rows.append([method, np.mean([row["mAP@100"] for row in figures]), *placed])
    print_table("Things in clutter, by name", ["method", "mAP@100", "IoU >= 0.3", "IoU >= 0.5"], rows)


def thresholds():
    """The share of right pictures, and of the others, that reach each score."""
    caltech = {picture.path: picture.group for picture in read_labels(DATA / "caltech" / "labels.csv")}
    sets = {
        "flickr": first_captions(),
        "scenes": {path: spoken(kind) for path, (kind, _) in pasted_scenes()[0].items()},
        "caltech": {path: spoken(kind) for path, kind in caltech.items()},
    }
    rows = []
    for name, words in sets.items():
        shares = []
        with index_of(list(words), name, "full") as index:
            for text in list(dict.fromkeys(words.values()))[:100]:
                scores = {hit.name: hit.score for hit in index.search(text=text, limit=100)}
                reached = np.array([scores.get(path, 0) for path in words])[:, None] >= LEVELS
                right = np.array([each == text for each in words.values()])
                shares.append([reached[right].mean(axis=0), reached[~right].mean(axis=0)])
        rows.append([name, *(f"{a:.1%} / {b:.3%}" for a, b in zip(*np.mean(shares, axis=0), strict=True))])
    print_table("Right / wrong pictures that reach a score, text", ["set", *map(str, LEVELS)], rows)


def fill(index, count):
    """With copies of a few real analyses, in which the embedding that text queries scan is perturbed."""
    backend, random = index.engine.backend, np.random.default_rng(len(index))
    index.engine._resender.stop()  # it would fail the copies, which have no pictures, before they are written
    recipe = backend.generations.active().recipe_json
    paths = sorted((DATA / "sketchy" / "photos").rglob("*.jpg"))[::5][:REAL_ANALYSES]
    real = [run_stages(Picture(jpeg=encode_working(read_rgb(path)), recipe=recipe)) for path in paths]
    vectors = [Record(picture.features)[meaning] for picture in real]
    for start in range(len(index), count, len(real)):
        with backend.catalogue.writing() as tables:
            for number, (picture, vector) in enumerate(zip(real, vectors, strict=True), start):
                details = Image(
                    id=str(number), item_id=str(number), key=str(uuid.uuid4()), version=version_at()
                )
                details.MergeFrom(Image(kind=KIND_PICTURE, state=STATE_PENDING, width=256, height=256))
                picture.image.CopyFrom(accept(tables, details))
                perturbed = unit(vector + random.normal(0, 0.01, len(vector))).astype(np.float16)
                picture.features.by_name[meaning.name].arrays[0].data = perturbed.tobytes()
        backend.writer.write(real)


def scale(count=100_000):
    """Wall time through the library, each query with other words. Then a server on the same index."""
    folder, texts = SCRATCH / f"copies-{count}", list(first_captions().values())[:103]
    with edgewise.Index(folder, "full") as index:
        if len(index) < count:
            fill(index, count)
        times = [timed_ms(index.search, text=text) for text in texts][3:]
    size = (disk_bytes(folder) - disk_bytes(folder / "blobs")) / count
    with (
        started("serve", "--data", folder, "--workers", 2, "--json", *FREE_PORTS) as server,
        edgewise.Client(json.loads(server.stdout.readline())["grpc"]) as client,
    ):
        client.add(PHOTOS, source="extra")
        for mode in ("photo", "object", "sketch"):
            client.search(PHOTOS / "horse.jpg", mode)
        client.search(text=texts[0])
        memory = memory_mb(psutil.Process(server.pid))
        client.delete(source="extra")
    row = [*(f"{ms:.0f}" for ms in np.percentile(times, [50, 95])), f"{size / 1000:.1f}", memory]
    header = ["median, ms", "p95, ms", "KB an image", "a server with two workers, MB"]
    print_table(f"Text over {count:,} images", header, [row])


if __name__ == "__main__":
    use_one_core()
    run_named(timing, captions, scenes, thresholds, scale)

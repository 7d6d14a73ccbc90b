"""Writes the archives beside it. Run it from a checkout of 7d6cc68, with that release's code on the path.

Each holds an index as that release left it, and in expected.json what that release answered.
"""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import edgewise
from edgewise import Upload
from edgewise.samples import PHOTOS, QUERIES
from tests.footage import traffic, write_video
from tests.qdrant import KEY, StandIn

WORK = Path("/tmp/format-1")
STROKES = [[(0, 0), (80, 0), (80, 50), (0, 50), (0, 0)]]


def small(name):
    from edgewise.imaging.decode import decode
    from edgewise.imaging.working import encode_jpeg

    return encode_jpeg(decode(PHOTOS / name, side=200).pixels)


def fill(index):
    (photos := WORK / "photos").mkdir()
    for name in ("cat.jpg", "coffee.jpg"):
        (photos / name).write_bytes(small(name))
    (photos / "broken.jpg").write_bytes(b"junk")
    write_video(photos / "clip.mp4", traffic(15, 160, 90))
    index.add_alert("cat", small("cat.jpg"), min_score=0.5, cooldown_seconds=0)
    index.add_alert("all", small("rocket.jpg"), min_score=0, cooldown_seconds=0, source="shop")
    index.add(photos, labels=["home"])
    index.add(Upload(small("coins.jpg"), "coins", id="sku/1", labels=["sale", "métal"]), source="shop")
    index.add(Upload(small("rocket.jpg"), "a rocket", captured="2020-02-03T04:05:06Z"), source="shop")
    (secret,) = index.add(
        Upload(small("cat-tilted.jpg"), "secret-name", labels=["secret-label"]), source="shop"
    )
    index.delete(secret.id)
    index.remove_alert("all")
    index.add(Upload(small("cat-close.jpg"), "close"))


def answers(index):
    queries = {"photo": QUERIES / "cat.jpg", "object": QUERIES / "spoon.jpg", "sketch": STROKES}
    return {
        "profile": index.status().profile,
        "images": [
            [
                each.id,
                each.name,
                each.source,
                each.labels,
                each.captured.isoformat(),
                each.clip_seconds,
                each.state,
            ]
            for state in ("searchable", "failed")
            for each in index.images(state)
        ],
        "hits": {
            mode: [[hit.id, hit.score] for hit in index.search(query, mode)]
            for mode, query in queries.items()
        },
        "original": index.picture("sku/1", "original").hex()[:4000],
        "alerts": [[alert.name, alert.mode, alert.min_score] for alert in index.alerts()],
        "matches": [[each.cursor, each.alert, each.hit.name] for each in index.watch_alerts(0, follow=False)],
    }


@contextmanager
def archived(name):
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir()
    yield
    archive = Path(__file__).with_name(f"format-1-{name}.tar.xz")
    options = ["--sparse", "--owner=0", "--group=0", "--numeric-owner", "--xz"]
    subprocess.run(["tar", *options, "-cf", archive, "-C", WORK, *sorted(os.listdir(WORK))], check=True)  # noqa: PTH208


@contextmanager
def on_qdrant(stand_in):
    """The search service's stores, with local workers in the place of Kafka."""
    from edgewise.api import Api
    from edgewise.engine.generations import Generations
    from edgewise.engine.intake import Intake
    from edgewise.engine.keeper import Keeper
    from edgewise.engine.local_pipeline import LocalPipeline
    from edgewise.pipeline.workers import Workers
    from edgewise.store.pictures import Pictures
    from edgewise.store.qdrant_catalogue import QdrantCatalogue
    from edgewise.store.qdrant_server import QdrantServer
    from edgewise.store.qdrant_vectors import QdrantStore

    from edgewise.engine.ingest import Ingest
    from edgewise.store.blobs import FolderBlobs
    from edgewise_services.gateway.service import _OwnSession

    server, workers, pictures = (
        QdrantServer(stand_in.url, KEY),
        Workers(1),
        Pictures(FolderBlobs(WORK / "blobs")),
    )
    catalogue = QdrantCatalogue(server)
    keeper = Keeper(
        catalogue, pictures, Generations(catalogue, QdrantStore(server)), workers, replicated=True
    )
    keeper.open_index("classic")
    intake = Intake(keeper.ledger, pictures, LocalPipeline(workers, keeper.ledger), workers)
    yield _OwnSession(Api(Ingest(intake, keeper.search, 1), keeper.search, keeper.alerts))
    workers.close()
    keeper.close()


def dump(local):
    return {
        each.name: {
            "parameters": local.get_collection(each.name).config.params.model_dump(mode="json"),
            "points": [
                point.model_dump(mode="json")
                for point in local.scroll(each.name, limit=999, with_vectors=True)[0]
            ],
        }
        for each in local.get_collections().collections
    }


if __name__ == "__main__":
    for profile in ("classic", "deep"):
        with archived(profile), edgewise.Index(WORK / "data", profile, workers=1) as index:
            fill(index)
            (WORK / "expected.json").write_text(json.dumps(answers(index)))
    with archived("cluster"), StandIn() as stand_in, on_qdrant(stand_in) as index:
        fill(index)
        (WORK / "expected.json").write_text(json.dumps(answers(index)))
        (WORK / "qdrant.json").write_text(json.dumps(dump(stand_in.local)))

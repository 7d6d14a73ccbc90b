"""How fast retention deletes when S3 is far away: `python -m benchmarks.retention`."""

import tempfile
import time
from pathlib import Path

from benchmarks.common import print_table
from edgewise.store.blobs.s3 import S3Blobs
from edgewise.store.vectors.embedded import EmbeddedStore
from tests.postgres import Postgres
from tests.proxy import Proxy
from tests.replica import filled_replica
from tests.seaweed import BUCKET, KEYS, REGION, SeaweedFs

IMAGES, DELAY_SECONDS = 2_000, 0.05


def is_empty(backend):
    with backend.catalogue.reading() as tables:
        left = (tables.garbage.due(1, only_vectors=kind) for kind in (False, True))
        return not (tables.parts.sources() or any(left))


def main():
    with tempfile.TemporaryDirectory() as name, SeaweedFs(Path(name)) as s3, Proxy(s3.endpoint) as proxy:
        blobs = S3Blobs(BUCKET, endpoint=proxy.endpoint, region=REGION, keys=KEYS)
        vectors = EmbeddedStore(Path(name, "vectors"))
        with (
            Postgres() as sql,
            filled_replica(sql.new_database(), vectors, blobs, ["door"] * IMAGES) as backend,
        ):
            proxy.delay, before = DELAY_SECONDS, proxy.sent.count(b" HTTP/1.1\r\n")
            start = time.perf_counter()
            backend.start_jobs()
            backend.retain({"door": (1, None)})
            while not is_empty(backend):
                time.sleep(0.1)
            seconds, requests = time.perf_counter() - start, proxy.sent.count(b" HTTP/1.1\r\n") - before
            proxy.delay = 0
            assert not list(backend.pictures.stored())
    title = f"Retention of {IMAGES:,} images, with {DELAY_SECONDS * 1000:g} ms added to each S3 request"
    print_table(title, ["images a second", "S3 requests"], [[round(IMAGES / seconds), requests]])


if __name__ == "__main__":
    main()

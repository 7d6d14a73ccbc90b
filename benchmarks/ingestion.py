"""From a file to searchable, beside each profile's peer.

python -m benchmarks.ingestion [rate | stages | awkward | start | overload] [PROFILE]
"""

import io
import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import psutil
from PIL import Image

import edgewise
from benchmarks.common import (
    DATA,
    cpu_seconds,
    median_ms,
    memory_mb,
    print_table,
    query_files,
    read_rgb,
    use_one_core,
)
from benchmarks.peers import PEERS
from edgewise.analysis.profiles import make_recipe, prepare
from edgewise.analysis.stages import STAGES, run_stages
from edgewise.engine.ingest.decoding import to_working
from edgewise.imaging.working import encode_jpeg
from edgewise.samples import PHOTOS, QUERIES
from edgewise.v1.pipeline_pb2 import Picture
from tests.commands import EDGEWISE, serving

VOC = sorted((DATA / "voc" / "photos").glob("*"))
PHOTOS_TIMED = {"classic": 600, "deep": 300, "full": 150}


@contextmanager
def on_cores(count):
    """Confines this process, and the threads and workers that it starts from now on."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(before)[:count])
    yield
    os.sched_setaffinity(0, before)


def rate(profile):
    """Each voc photo from its file to searchable, everything included, once the workers are warm."""
    paths = VOC[: PHOTOS_TIMED[profile]]

    def ms_through(open_session, cores):
        """In wall time, and in CPU time, which a busy machine changes less."""
        with on_cores(cores), tempfile.TemporaryDirectory() as folder, open_session(Path(folder)) as session:
            session.add(PHOTOS)
            start = np.array([time.perf_counter(), cpu_seconds(os.getpid())])
            assert all(result.status == "added" for result in session.add(paths))
            return 1000 * ([time.perf_counter(), cpu_seconds(os.getpid())] - start) / len(paths)

    @contextmanager
    def client(folder):
        with (
            serving(folder, "--profile", profile) as server,
            edgewise.Client(server.addresses["grpc"]) as session,
        ):
            yield session

    use_one_core()
    name, make_peer = PEERS[profile]
    peer, library = make_peer(), partial(edgewise.Index, profile=profile)
    before, one, after = median_ms(peer, paths[::15]), ms_through(library, 1), median_ms(peer, paths[::15])
    theirs = min(before, after)
    two, served = ms_through(library, 2), ms_through(client, 2)
    rows = [
        [f"the peer's median: {name}", "", theirs, ""],
        ["library, one core", *one, f"{theirs / one[0]:.2f}x the peer; {theirs / one[1]:.2f}x in CPU time"],
        ["library, two cores", *two, f"{one[0] / two[0]:.2f}x one core"],
        ["gRPC, client and server on two cores", *served, f"{one[0] / served[0]:.2f}x one core"],
    ]
    print_table(
        f"Ingestion of {len(paths)} voc photos, {profile}", ["", "ms an image", "CPU ms", "speed"], rows
    )


def stages(profile):
    recipe = ready(profile)
    seconds, sizes = [], []
    for path in VOC[:1] + VOC[:100]:
        working = to_working(path.read_bytes())
        picture = Picture(jpeg=working.jpeg, recipe=recipe)
        sizes.append([picture.ByteSize()])
        for stage in STAGES:
            picture = run_stages(picture, [stage])
            sizes[-1].append(picture.ByteSize())
        seconds.append([working.seconds, *(picture.seconds[stage] for stage in STAGES)])
    rows = zip(("gateway", *STAGES), np.median(seconds[1:], axis=0), np.median(sizes, axis=0), strict=True)
    table = [[stage, f"{1000 * took:.1f}", f"{size / 1000:.0f}"] for stage, took, size in rows]
    print_table(
        f"Each stage alone, for the median voc photo, {profile}", ["stage", "ms", "message out, KB"], table
    )


def awkward(profile):
    recipe, random = ready(profile), np.random.default_rng(0)
    text = np.full((1400, 1000, 3), 255, np.uint8)
    for y in range(14, 1400, 16):
        cv2.putText(text, "the quick brown fox jumps over the lazy dog " * 3, (0, y), 0, 0.5, (0, 0, 0))
    leaves = np.zeros((1200, 1600, 3), np.uint8)
    for x, y, turn, shade in random.integers(0, [1600, 1200, 180, 200], (40_000, 4)).tolist():
        cv2.ellipse(leaves, (x, y), (14, 5), turn, 0, 360, (shade // 2, 40 + shade, shade // 4), cv2.FILLED)
    pictures = {
        "noise, 640 x 640": random.integers(0, 256, (640, 640, 3), dtype=np.uint8),
        "dense text, 1,000 x 1,400": text,
        "drawn foliage, 1,600 x 1,200": leaves,
        "blank, 640 x 640": np.full((640, 640, 3), 128, np.uint8),
        "strip, 20,000 x 200": np.hstack([cv2.resize(read_rgb(path), (250, 200)) for path in VOC[:80]]),
    }
    files = {name: encode_jpeg(rgb) for name, rgb in pictures.items()}
    files["8-megapixel JPEG"] = large = (DATA / "large" / "100000.jpg").read_bytes()
    files["the same, at the working size"] = to_working(large).jpeg

    def analyse(data):
        run_stages(Picture(jpeg=to_working(data).jpeg, recipe=recipe))

    def reduced_decode(data):
        (image := Image.open(io.BytesIO(data))).draft("RGB", (640, 480))
        image.load()

    usual = median_ms(analyse, [path.read_bytes() for path in VOC[:100]])
    times = {"median voc photo": usual} | {
        name: median_ms(analyse, [data] * 7) for name, data in files.items()
    }
    times["its reduced decode alone"] = median_ms(reduced_decode, [large] * 7)
    rows = [[name, f"{ms:.1f}", f"{ms / usual:.1f}"] for name, ms in times.items()]
    print_table(f"Decoding and all stages, {profile}", ["picture", "ms", "x the median"], rows)


def start(profile):
    """Whole processes. The first run has an empty cache of compiled kernels."""
    with tempfile.TemporaryDirectory() as folder:

        def seconds(*arguments):
            began, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": f"{folder}/kernels"}
            subprocess.run(
                [*EDGEWISE, *arguments], cwd=folder, env=environment, check=True, capture_output=True
            )
            return time.perf_counter() - began

        search = "search", QUERIES / "cat.jpg"
        rows = [
            ["first `index`, 20 photos, compiling", seconds("index", PHOTOS, "--profile", profile)],
            ["first `search`", seconds(*search)],
            ["`search`", min(seconds(*search) for _ in range(3))],
            ["`--help`", min(seconds("--help") for _ in range(3))],
        ]
    print_table(f"Commands, {profile}", ["command", "s"], [[name, f"{took:.2f}"] for name, took in rows])


def overload(profile, seconds=90, clients=32):
    """Uploads offered at twice the idle capacity, with eight 200-megapixel PNGs among them, under queries."""
    with tempfile.TemporaryDirectory() as name, serving(Path(name) / "data", "--profile", profile) as server:
        address, until = server.addresses["grpc"], threading.Event()
        huge = cv2.imencode(".png", cv2.resize(cv2.imread(str(VOC[0])), (16_320, 12_240), interpolation=0))[
            1
        ].tobytes()
        photos, queries = [path.read_bytes() for path in VOC], query_files(20)

        def ask(number):
            answered, (mode, paths) = 0, list(queries.items())[number % 3]
            with edgewise.Client(address) as client:
                while not until.is_set():
                    answered += bool(client.search(paths[answered % len(paths)], mode))
            return answered

        def upload(number, per_second):
            acknowledged, began = [], time.monotonic()
            with edgewise.Client(address) as client:
                while not until.wait(began + len(acknowledged) / per_second - time.monotonic()):
                    count = len(acknowledged)
                    batch = [
                        huge if count == 0 and n < 2 else photos[(count + n) % len(photos)] for n in range(10)
                    ]
                    uploads = [edgewise.Upload(data, f"{number} {count + n}") for n, data in enumerate(batch)]
                    acknowledged += [result.id for result in client.add(uploads, wait=False) if result.ok]
            return acknowledged

        with edgewise.Client(address) as client, ThreadPoolExecutor(clients + 4) as threads:
            began = time.perf_counter()
            client.add(VOC[:200])
            capacity = 200 / (time.perf_counter() - began)
            askers = [threads.submit(ask, number) for number in range(clients)]
            uploaders = [threads.submit(upload, number, capacity / 2) for number in range(4)]
            memory = [time.sleep(1) or memory_mb(psutil.Process(server.pid)) for _ in range(seconds)]
            until.set()
            ids = [key for uploader in uploaders for key in uploader.result()]
            lost = sum(client.get(key, wait=300).state != "searchable" for key in ids)
            thirds = [max(part) for part in np.array_split(memory, 3)]
            row = [
                round(2 * capacity),
                len(ids),
                lost,
                sum(asker.result() for asker in askers),
                " / ".join(map(str, thirds)),
            ]
    header = ["offered a second", "acknowledged", "lost", "queries answered", "peak MB in each third"]
    print_table(f"{seconds} s of overload with {clients} clients, {profile}", header, [row])


def ready(profile):
    use_one_core()
    prepare(recipe := make_recipe(profile))
    return recipe.to_json()


if __name__ == "__main__":
    command, profile = (*sys.argv[1:], *("rate", "classic")[len(sys.argv) - 1 :])
    {run.__name__: run for run in (rate, stages, awkward, start, overload)}[command](profile)

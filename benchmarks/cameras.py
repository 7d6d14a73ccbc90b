"""`edgewise serve` against a real RTSP server, which plays the road of videos/car-detection.mp4.

python -m benchmarks.cameras [alert | eight | soak]
"""

import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import psutil

import edgewise
from benchmarks.common import DATA, cpu_seconds, disk_bytes, memory_mb, print_table, run_named
from tests.commands import serving
from tests.rtsp import RtspServer, wait_until

RATE = 12
#: A frame of the clip with a car in it, and the car's box.
CAR_FRAME, CAR_BOX = 80, (268, 68, 168, 268)


def road():
    with av.open(str(DATA / "videos" / "car-detection.mp4")) as clip:
        return [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]


@contextmanager
def watching(frames, cameras=1, settings=""):
    with tempfile.TemporaryDirectory() as name, RtspServer(folder := Path(name)) as rtsp:
        url = rtsp.publish("road", frames, RATE)
        (folder / "edgewise.toml").write_text(settings)
        flags = [part for number in range(cameras) for part in ("--camera", f"road{number}={url}")]
        with (
            serving(folder / "data", *flags, cwd=folder, stderr=subprocess.DEVNULL) as server,
            edgewise.Client(server.addresses["grpc"]) as client,
        ):
            wait_until(lambda: [camera.state for camera in client.status().cameras] == ["live"] * cameras, 60)
            yield client, rtsp, psutil.Process(server.pid), folder / "data"


def alert():
    frames = road()[40:110]
    car = frames[CAR_FRAME - 40]
    with watching(frames) as (client, rtsp, _, _):
        client.add_alert("car", car, box=CAR_BOX, source="road0", cooldown_seconds=0)
        photos = [path.read_bytes() for path in sorted(DATA.glob("[vcu]*/photos/*.jpg"))[:1500]]
        bulk = threading.Thread(target=client.add, args=[photos])
        bulk.start()
        delays = []
        for match in client.watch_alerts():
            if not bulk.is_alive():
                break
            delays.append(time.time() - match.hit.captured.timestamp())
        found = client.search(car, box=CAR_BOX, limit=5)

        rtsp.kill()
        time.sleep(10)
        before, start = len(client), time.monotonic()
        rtsp.start()
        wait_until(lambda: len(client) > before, 60)
        row = [
            sum(hit.source == "road0" for hit in found),
            len(delays),
            np.median(delays),
            max(delays),
            time.monotonic() - start,
        ]
    header = [
        "car's frames in the top 5",
        "alerts",
        "median delay, s",
        "longest, s",
        "indexing again after a kill, s",
    ]
    print_table("An alert on a passing car, during a bulk upload", header, [row])


def shifting(frames):
    """The road, swaying so far that the change gate holds nothing back."""
    return [np.roll(frame, 9 * number, axis=1) for number, frame in enumerate(frames[40:125])]


def eight(seconds=60):
    with watching(shifting(road()), 8) as (client, _, server, _):

        def counts():
            cpu = cpu_seconds(server.pid)
            return np.array([len(client), sum(camera.skipped for camera in client.status().cameras), cpu])

        time.sleep(5)
        before = counts()
        time.sleep(seconds)
        indexed, skipped, cpu = counts() - before
    header = ["frames indexed a second", "skipped", "cores used"]
    print_table(
        "Eight 768 x 432 cameras at 2 frames a second",
        header,
        [[indexed / seconds, int(skipped), cpu / seconds]],
    )


def soak(minutes=30):
    settings = 'retention.road0.age = "2min"\nretention.road1.size = "10MB"'
    with watching(shifting(road()), 2, settings) as (client, _, server, data):
        rows = []
        for minute in range(5, minutes + 1, 5):
            disk = [time.sleep(5) or disk_bytes(data) >> 20 for _ in range(60)]
            frames = sum(camera.accepted for camera in client.status().cameras)
            rows.append([minute, frames, len(client), memory_mb(server), f"{min(disk)} to {max(disk)}"])
    print_table(
        "Two cameras with retention on",
        ["minute", "frames so far", "images kept", "memory, MB", "disk, MB"],
        rows,
    )


if __name__ == "__main__":
    run_named(alert, eight, soak)

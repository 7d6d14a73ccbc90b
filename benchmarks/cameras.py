"""`edgewise serve` against a real RTSP server, which plays the road of videos/car-detection.mp4.

python -m benchmarks.cameras [alert | quiet | empty | size | eight | soak]

BENCHMARK_PROFILE chooses the profile.
"""

import os
import sqlite3
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

import av
import numpy as np
import psutil

import edgewise
from benchmarks.common import DATA, cpu_seconds, disk_bytes, memory_mb, print_table, run_named
from tests.commands import serving
from tests.footage import with_clock
from tests.rtsp import RtspServer, wait_until

PROFILE = os.environ.get("BENCHMARK_PROFILE", "full")
RATE = 12
#: A frame of the clip with a car in it, and the car's box.
CAR_FRAME, CAR_BOX = 80, (268, 68, 168, 268)
#: The frames of the road with nothing on it.
EMPTY = slice(245, 300)


def frames_of(path):
    with av.open(str(DATA / path)) as clip:
        return [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]


def road():
    return frames_of("videos/car-detection.mp4")


@contextmanager
def watching(frames, cameras=1, settings="", rate=RATE):
    with tempfile.TemporaryDirectory() as name, RtspServer(folder := Path(name)) as rtsp:
        url = rtsp.publish("road", frames, rate)
        (folder / "edgewise.toml").write_text(settings)
        flags = [part for number in range(cameras) for part in ("--camera", f"road{number}={url}")]
        with (
            serving(
                folder / "data", *flags, "--profile", PROFILE, cwd=folder, stderr=subprocess.DEVNULL
            ) as server,
            edgewise.Client(server.addresses["grpc"]) as client,
        ):
            wait_until(
                lambda: [camera.state for camera in client.status().cameras] == ["live"] * cameras, 180
            )
            yield client, rtsp, psutil.Process(server.pid), folder / "data"


def add_alerts(client, frames):
    client.add_alert("anything", zone=(0, 0, 1, 1))
    client.add_alert("this car", frames[CAR_FRAME], box=CAR_BOX)
    if PROFILE == "full":
        client.add_alert("a car", text="a car")


def alert(passes=5):
    """The car is wholly in view from the 74th frame of the clip on."""
    whole = road()
    frames, in_view = whole[30:125], 74 - 30
    with watching(frames) as (client, rtsp, _, _):
        published = rtsp.published["road"]
        wait_until(lambda: len(published) % len(frames) == len(frames) - 5, 60)
        add_alerts(client, whole)
        first, delays = len(published) // len(frames) + 1, defaultdict(list)
        for match in client.watch_alerts():
            now, lap = time.time(), len(published) // len(frames)
            if lap >= first + passes:
                break
            if lap >= first:
                delays[match.alert].append(now - published[lap * len(frames)] - in_view / RATE)
        rtsp.kill()
        time.sleep(10)
        before, start = next(client.tracks()).id, time.monotonic()
        rtsp.start()
        wait_until(lambda: next(client.tracks()).id != before, 60)
        print(f"A new track came {time.monotonic() - start:.1f} s after the RTSP server was started again.")
    print_table(
        f"Alerts on {passes} passes of a car, from the publishing of the first frame that shows all of it",
        ["alert", "matches", "median delay, s", "longest, s"],
        [[name, len(some), np.median(some), max(some)] for name, some in delays.items()],
    )


def empty_road(whole):
    """Back and forth, with a clock."""
    frames = whole[EMPTY] + whole[EMPTY][::-1]
    return [with_clock(frames[number % len(frames)], 30 + number / RATE) for number in range(6 * len(frames))]


def quiet(cameras=16, seconds=30):
    with watching(empty_road(road()), cameras) as (_, _, server, _):
        time.sleep(10)
        before = cpu_seconds(server.pid)
        time.sleep(seconds)
        row = [cameras, (cpu_seconds(server.pid) - before) / seconds, memory_mb(server)]
    print_table("Quiet 768 x 432 cameras", ["cameras", "cores used", "memory, MB"], [row])


def empty(minutes=10):
    whole = road()
    with watching(empty_road(whole)) as (client, _, _, data):
        wait_until(lambda: len(client), 60)
        add_alerts(client, whole)
        before = len(client), disk_bytes(data / "blobs")
        time.sleep(60 * minutes)
        matches, tracks = list(client.watch_alerts(0, follow=False)), list(client.tracks())
        row = [len(matches), len(tracks), len(client) - before[0], disk_bytes(data / "blobs") - before[1]]
    print_table(
        f"{minutes} minutes of an empty road", ["matches", "tracks", "new pictures", "new bytes"], [row]
    )


def size():
    """An empty scene plays until the camera is live, and again once campus has played."""
    frames = frames_of("cameras/campus/whole.mp4")
    scene = np.median(frames[::24], axis=0).astype(np.uint8)
    with watching([scene] * 400 + frames + [scene] * 200, rate=10) as (client, rtsp, _, data):
        wait_until(lambda: len(client), 60)
        before = disk_bytes(data / "vectors")
        assert len(rtsp.published["road"]) < 400, "the server took too long to start"
        wait_until(lambda: len(rtsp.published["road"]) > 400 + len(frames) + 100, 120)
        wait_until(lambda: not client.status().pending)
        blobs = sum(path.stat().st_size for path in (data / "blobs").rglob("*.working"))
        with closing(sqlite3.connect(next(data.glob("*.db")))) as catalogue:
            pages, page = (
                catalogue.execute(f"PRAGMA page_{name}").fetchone()[0] for name in ("count", "size")
            )
        row = [
            len(list(client.tracks())),
            blobs / 1e6,
            pages * page / 1e6,
            (disk_bytes(data / "vectors") - before) / 1e6,
        ]
    print_table(
        "campus as a camera", ["tracks", "blobs, MB", "catalogue, MB", "growth of the vectors, MB"], [row]
    )


def shifting(frames):
    """The road, swaying so far that it counts as a moving camera, whose every frame has changed."""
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


def soak(minutes=120, step=10):
    """Cars pass for 90 s, and then the camera sways for 7. Alerts are on, and a search runs every 5 s."""
    whole, settings = road(), 'retention.road0.age = "5min"\nretention.road1.size = "3MB"'
    with watching(whole * 3 + shifting(whole), 2, settings) as (client, _, server, data):
        add_alerts(client, whole)

        def sample():
            time.sleep(5)
            client.search(whole[CAR_FRAME], box=CAR_BOX)
            return memory_mb(server), disk_bytes(data) / 1e6

        def rows():
            start = time.monotonic()
            for minute in range(step, minutes + 1, step):
                samples = [sample()]
                while time.monotonic() < start + 60 * minute:
                    samples.append(sample())
                spans = (f"{min(each):.0f} to {max(each):.0f}" for each in zip(*samples, strict=True))
                yield minute, sum(camera.accepted for camera in client.status().cameras), len(client), *spans

        header = ["minute", "pictures so far", "images kept", "memory, MB", "disk, MB"]
        print_table(f"Two cameras with retention on, {PROFILE}", header, rows())


if __name__ == "__main__":
    run_named(alert, quiet, empty, size, eight, soak)

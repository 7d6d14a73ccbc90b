import logging
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime
from http.server import ThreadingHTTPServer

import psutil
import pydantic
import pytest

from edgewise.errors import InvalidInputError
from edgewise.imaging.working import decode_working
from edgewise.sources.cameras import Camera, Cameras
from edgewise.sources.capture import Backlog
from edgewise.sources.reports import Backoff
from tests.footage import traffic
from tests.rtsp import JPEGS, PASSWORD, MjpegCamera, RtspServer
from tests.waiting import PATIENCE_SECONDS, wait_until


@pytest.fixture(scope="module")
def mjpeg():
    with ThreadingHTTPServer(("127.0.0.1", 0), MjpegCamera) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://admin:{PASSWORD}@127.0.0.1:{server.server_port}"
        server.shutdown()


def decoders(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.NoSuchProcess):
            found += [child] if "edgewise.sources.capture" in child.cmdline() else []
    return found


def fresh_frame(cameras):
    now = datetime.now(UTC)
    return wait_until(lambda: (frame := cameras.take(0.1)) and frame.captured > now and frame)


def test_rtsp_resumes_after_the_server_is_killed(tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    with RtspServer(tmp_path) as server:
        url = server.publish("door", traffic())
        wrong = Camera(name="wrong", url=url.replace(PASSWORD, PASSWORD + "x"))
        with Cameras([wrong, Camera(name="door", url=url)]) as cameras:
            frame = cameras.take(PATIENCE_SECONDS)
            assert (frame.camera, frame.width, frame.height, frame.full_size) == ("door", 320, 180, None)
            wait_until(lambda: "401" in str(cameras.status()[0].last_error))
            assert PASSWORD not in str([child.cmdline() for child in decoders()])
            server.kill()
            wait_until(lambda: cameras.status()[1].state == "reconnecting")
            server.start()
            fresh_frame(cameras)
            assert cameras.status()[1].state == "live"
            assert "door is reconnecting" in caplog.text
            assert (
                PASSWORD
                not in f"{cameras.status()} {frame} {wrong!r} {wrong.capture_settings()} {caplog.text}"
            )
    assert decoders() == []


def test_only_the_newest_frame_waits_and_the_rest_are_counted(mjpeg):
    moving = Camera(name="moving", url=f"{mjpeg}/panning", rate=8, keep_full_size=True)
    with Cameras([moving, Camera(name="still", url=f"{mjpeg}/still", rate=8)]) as cameras:
        wait_until(lambda: cameras.status()[0].skipped >= 3 and cameras.status()[1].unchanged >= 3)
        before, still = cameras.status()
        frames = {frame.camera: frame for frame in (cameras.take(0), cameras.take(0))}
        assert frames["moving"].part.still and cameras.take(0).captured >= before.last_frame
        assert decode_working(frames["moving"].jpeg).shape == (360, 640, 3)
        assert decode_working(frames["moving"].full_size).shape == (432, 768, 3)
        assert (still.skipped, still.failures, cameras.status()[1].taken) == (0, 0, 1)
        assert still.seen > still.unchanged
        cameras.stop("moving")
        assert cameras.take(0.3) is None
        with pytest.raises(InvalidInputError, match="two cameras"):
            cameras.start(Camera(name="still", url=mjpeg))
    assert cameras.take() is None


def test_each_fault_is_named_without_the_password(mjpeg, tmp_path):
    urls = f"{mjpeg}/stalling", f"{mjpeg}/missing?password={PASSWORD}", f"device:{tmp_path}/video0"
    stalls = {"stalled": 1, "missing": 60, "device": 60}
    with Cameras(
        Camera(name=name, url=url, stall_seconds=stalls[name]) for name, url in zip(stalls, urls, strict=True)
    ) as cameras:
        wait_until(lambda: all(status.last_error for status in cameras.status()))
        stalled, missing, device = cameras.status()
        assert stalled.last_error == "nothing came for 1 s"
        assert "404" in missing.last_error
        assert device.state == "reconnecting"
        assert PASSWORD not in str(cameras.status())
        wait_until(lambda: cameras.status()[0].seen > max(stalled.seen, len(JPEGS)))


@pytest.mark.parametrize(("fault", "word"), [(signal.SIGKILL, "crashed"), (signal.SIGSTOP, "hung")])
def test_a_failed_decoder_is_replaced(mjpeg, fault, word):
    with Cameras([Camera(name="door", url=f"{mjpeg}/moving", stall_seconds=0.5)]) as cameras:
        assert cameras.take(PATIENCE_SECONDS)
        decoders()[0].send_signal(fault)
        wait_until(lambda: word in str(cameras.status()[0].last_error))
        assert fresh_frame(cameras)


def test_decoders_end_with_their_parent(mjpeg):
    script = (
        "import sys; from edgewise.sources.cameras import *\n"
        "Cameras([Camera.parse(sys.argv[1])]).take(); print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, f"door={mjpeg}/still"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (child,) = decoders(parent.pid)
        parent.kill()

    def ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert wait_until(ended)


class Settings(pydantic.BaseModel):
    cameras: list[Camera]


@pytest.mark.parametrize(
    "values",
    [
        {"name": "a", "url": f"ftp://u:{PASSWORD}@h"},
        {"name": "a", "url": "/etc/clip.mp4"},
        {"url": f"rtsp://u:{PASSWORD}@h"},
        {"name": "a", "url": f"rtsp://u:{PASSWORD}@h", "rate": 0},
        {"name": "a", "url": f"rtsp://u:{PASSWORD}@h", "ignore": [[0, 0, 0, 5]]},
    ],
)
def test_bad_settings_are_refused_without_the_password(values):
    with pytest.raises(pydantic.ValidationError) as refusal:
        Settings(cameras=[values])
    assert PASSWORD not in f"{refusal.value} {refusal.value.errors()}"


def test_the_command_line_form():
    assert Camera.parse("door=RTSP://h/s?a=b").stream().url == "rtsp://h/s?a=b"
    with pytest.raises(InvalidInputError, match="NAME=URL") as refusal:
        Camera.parse(f"rtsp://u:{PASSWORD}@h/s?a=b")
    assert PASSWORD not in str(refusal.value)


def play(sent_at, decode_seconds):
    """Each decoded frame's delay, for a camera at 10 frames and one key frame a second."""
    backlog, now, delays = Backlog(), 0, []
    for index in range(1200):
        now = max(now, sent_at(index))
        if not backlog.should_skip(now - index / 10, index % 10 == 0):
            delays.append(now - sent_at(index))
            now += decode_seconds
    return delays


def test_a_camera_that_is_back_is_tried_within_seconds_however_long_it_was_away():
    backoff = Backoff()
    pauses = [backoff.after(lasted=0) for _ in range(100)]
    assert pauses == sorted(pauses) and pauses[0] < pauses[-1] <= 5
    assert backoff.after(lasted=3600) == pauses[0]


def test_a_slow_decoder_skips_ahead_instead_of_falling_behind():
    assert max(play(lambda index: index / 10, decode_seconds=0.3)) < 1.5


def test_a_jump_of_the_cameras_clock_costs_only_a_moment():
    assert len(play(lambda index: index / 10 + 60 * (index > 105), decode_seconds=0.01)) > 1180


def test_a_camera_that_hangs_is_reported_as_silent_at_every_attempt(tmp_path):
    with RtspServer(tmp_path) as server:
        camera = Camera(name="door", url=server.publish("door", traffic()), stall_seconds=1)
        with Cameras([camera]) as cameras:
            fresh_frame(cameras)
            server.process.send_signal(signal.SIGSTOP)
            failures = cameras.status()[0].failures
            for attempt in (1, 2):
                wait_until(lambda attempt=attempt: cameras.status()[0].failures >= failures + attempt)
                assert cameras.status()[0].last_error == "nothing came for 1 s"

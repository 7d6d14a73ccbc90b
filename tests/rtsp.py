"""A real RTSP server on loopback, with cameras that feed it."""

import itertools
import json
import subprocess
import threading
import time
from contextlib import suppress

import av

from deploy.processes import free_port, listens
from tests.footage import add_video, encode
from tests.programs import require_program

USER, PASSWORD = "viewer", "hunter2secret"


def wait_until(condition, seconds=20):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return value


class RtspServer:
    """`with RtspServer(tmp_path) as server: url = server.publish("door", frames)`. URLs hold a password."""

    def __init__(self, folder):
        self._program, self.port = require_program("mediamtx"), free_port()
        self._settings = folder / "mediamtx.yml"
        self._closed = threading.Event()
        self._feeders = []
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ]
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": users,
            "paths": {"all_others": {}},
        }
        others = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
        self._settings.write_text(json.dumps(settings | others))

    def start(self):
        command = [self._program, self._settings]
        self.process = subprocess.Popen(command, cwd=self._settings.parent, stdout=subprocess.DEVNULL)
        wait_until(self._listens)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def publish(self, name, frames, rate=10):
        """Play the RGB `frames` in a loop, also after a restart, and return the URL to read them from."""
        playing = threading.Event()
        self._feeders.append(threading.Thread(target=self._feed, args=[name, frames, rate, playing]))
        self._feeders[-1].start()
        wait_until(playing.is_set)
        return f"rtsp://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self.kill()
        for feeder in self._feeders:
            feeder.join()

    def _listens(self):
        assert self.process.poll() is None, f"mediamtx refuses {self._settings}"
        return listens(self.port)

    def _feed(self, name, frames, rate, playing):
        url, options = f"rtsp://127.0.0.1:{self.port}/{name}", {"rtsp_transport": "tcp"}
        while not self._closed.wait(0.1):
            with suppress(av.FFmpegError, OSError), av.open(url, "w", "rtsp", options) as output:
                stream, start = add_video(output, frames, rate), time.monotonic()
                for index, rgb in enumerate(itertools.cycle(frames)):
                    if self._closed.wait(start + index / rate - time.monotonic()):
                        return
                    output.mux(encode(stream, rgb, index))
                    playing.set()

"""Cameras on loopback: a real RTSP server with streams that feed it, and one that serves MJPEG."""

import base64
import hashlib
import itertools
import json
import socket
import subprocess
import threading
import time
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

import av

from deploy.processes import free_port, listens
from edgewise.imaging.working import encode_jpeg
from tests.footage import add_video, encode, panning, traffic
from tests.programs import require_program
from tests.waiting import wait_until

USER, PASSWORD = "viewer", "hunter2secret"
ODD_PASSWORD = "12/a#b?c@d%41 é+"  # of the user "odd"
JPEGS = [encode_jpeg(rgb) for rgb in traffic(10, 768, 432)]


def _digest(password):
    return base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()


def _free_udp_pair():
    """An even port whose successor is free too, as RTP needs. They lie below those of `free_port`."""
    for even in range(9_000, 10_000, 2):
        with (
            suppress(OSError),
            socket.socket(type=socket.SOCK_DGRAM) as rtp,
            socket.socket(type=socket.SOCK_DGRAM) as rtcp,
        ):
            rtp.bind(("127.0.0.1", even))
            rtcp.bind(("127.0.0.1", even + 1))
            return even
    raise AssertionError("no pair of UDP ports is free")


class RtspServer:
    """`with RtspServer(tmp_path) as server: url = server.publish("door", frames)`. URLs hold a password."""

    def __init__(self, folder, transport="tcp", certificate=None):
        self._program, self.port = require_program("mediamtx"), free_port()
        self._settings = folder / "mediamtx.yml"
        self._closed = threading.Event()
        self._feeders = []
        #: For each stream, when each frame was published.
        self.published = defaultdict(list)
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
            {"user": "odd", "pass": f"sha256:{_digest(ODD_PASSWORD)}", "permissions": [{"action": "read"}]},
        ]
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": users,
            "paths": {"all_others": {}},
        }
        if transport == "udp":
            even = _free_udp_pair()
            settings["rtspTransports"] = ["tcp", "udp"]
            settings |= {"rtpAddress": f"127.0.0.1:{even}", "rtcpAddress": f"127.0.0.1:{even + 1}"}
        if certificate:
            self.tls_port = free_port()
            settings |= {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{self.tls_port}"}
            settings |= {"rtspServerCert": str(certificate[0]), "rtspServerKey": str(certificate[1])}
        others = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
        self._settings.write_text(json.dumps(settings | others))

    def start(self):
        command = [self._program, self._settings]
        self.process = subprocess.Popen(command, cwd=self._settings.parent, stdout=subprocess.DEVNULL)
        wait_until(self._listens)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def publish(self, name, frames, rate=10, codec="libx264"):
        """Play the RGB `frames` in a loop, also after a restart, and return the URL to read them from."""
        playing = threading.Event()
        self._feeders.append(threading.Thread(target=self._feed, args=[name, frames, rate, codec, playing]))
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

    def _feed(self, name, frames, rate, codec, playing):
        url, options = f"rtsp://127.0.0.1:{self.port}/{name}", {"rtsp_transport": "tcp"}
        while not self._closed.wait(0.1):
            with suppress(av.FFmpegError, OSError), av.open(url, "w", "rtsp", options) as output:
                stream, start = add_video(output, frames, rate, codec), time.monotonic()
                for index, rgb in enumerate(itertools.cycle(frames)):
                    if self._closed.wait(start + index / rate - time.monotonic()):
                        return
                    self.published[name].append(time.time())
                    output.mux(encode(stream, rgb, index))
                    playing.set()


class MjpegCamera(BaseHTTPRequestHandler):
    """Serves /moving, /panning, /still, and /stalling, which falls silent with the connection open."""

    def do_GET(self):
        scenes = {"/moving": itertools.cycle(JPEGS), "/still": itertools.repeat(JPEGS[0]), "/stalling": JPEGS}
        scenes["/panning"] = map(encode_jpeg, itertools.cycle(panning(20, 768, 432)))
        jpegs = scenes.get(self.path.partition("?")[0])
        if jpegs is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(OSError):
            for jpeg in jpegs:
                part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"
                self.wfile.write(part % (len(jpeg), jpeg))
                time.sleep(0.05)
            self.rfile.read()
        return None

    def log_message(self, *_):
        pass

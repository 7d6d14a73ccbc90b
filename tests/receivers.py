"""A real HTTP receiver and a real Mosquitto on loopback. Each can be restarted on the same port."""

import json
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from standardwebhooks import Webhook

from deploy.processes import free_port
from tests.programs import require_program
from tests.waiting import PATIENCE_SECONDS, wait_until

SECRET = "whsec_" + "c2VjcmV0" * 4


class Restartable:
    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class HttpReceiver(Restartable):
    """`messages` are those that it accepted, after the reference library verified their signatures."""

    def __init__(self, secret=SECRET):
        self.port, self.secret, self._server = free_port(), secret, None
        self.url = f"http://127.0.0.1:{self.port}/hook?token=in-the-url"
        self.requests, self.messages, self.refusals = [], [], []
        self.answering = threading.Event()
        self.answering.set()

    def start(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                receiver.requests.append((time.monotonic(), self.path, self.headers))
                receiver.answering.wait()
                message = Webhook(receiver.secret).verify(body, dict(self.headers))
                status, headers = receiver.refusals.pop(0) if receiver.refusals else (204, {})
                if status == 204:
                    receiver.messages.append(message)
                with suppress(OSError):
                    self.send_response(status)
                    for header in headers.items():
                        self.send_header(*header)
                    self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        self.answering.set()
        if server := self._server:
            self._server = None
            server.shutdown()
            server.server_close()


class Mosquitto(Restartable):
    """With a lasting subscription to everything, as a home system has."""

    def __init__(self, folder, *lines):
        self.port, self.received, self._process = free_port(), [], None
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / "mosquitto.conf"
        own = "allow_anonymous true", "user root", "persistence true", f"persistence_location {folder}/"
        self._config.write_text("\n".join([f"listener {self.port} 127.0.0.1", *own, *lines, ""]))

    def start(self):
        command = [require_program("mosquitto"), "-c", self._config]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        self._listener = self._subscribe("home", self.received)

    def stop(self):
        if process := self._process:
            self._process = None
            self._listener.disconnect()
            self._listener.loop_stop()
            process.terminate()
            process.wait()

    @property
    def messages(self):
        return [json.loads(payload) for topic, payload in self.received if topic.endswith("/match")]

    def retained(self):
        """What a newcomer is given. Its own message comes after all of those."""
        received = []
        client = self._subscribe("", received)
        client.publish("end", b"")
        wait_until(lambda: ("end", b"") in received)
        client.disconnect()
        client.loop_stop()
        return {topic: payload for topic, payload in received if payload}

    def _subscribe(self, name, received):
        client, subscribed = Client(CallbackAPIVersion.VERSION2, name, not name), threading.Event()
        client.on_message = lambda _, __, message: received.append((message.topic, message.payload))
        client.on_subscribe = lambda *_: subscribed.set()

        def connected():
            with suppress(ConnectionError):
                return client.connect("127.0.0.1", self.port) == 0

        wait_until(connected)
        client.subscribe("#", qos=1)
        client.loop_start()
        assert subscribed.wait(PATIENCE_SECONDS)
        return client

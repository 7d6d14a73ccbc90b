"""A TCP proxy on loopback, which shows what clients send, and can be slow or fall silent."""

import socket
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit


class Proxy:
    """It holds back all that a client sends by `delay` seconds, and keeps it in `sent`."""

    def __init__(self, endpoint, delay=0):
        self._target = urlsplit(endpoint).hostname, urlsplit(endpoint).port
        self.delay = delay
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets, self._silenced, self._streams = [], set(), []

    @property
    def sent(self):
        return b"".join(self._streams)

    def silence(self):
        """Open connections stay open and carry nothing, as when a machine vanishes. New ones work."""
        self._silenced.update(self._sockets)

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for each in (self._listener, *self._sockets):
            with suppress(OSError), each:
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.create_connection(self._target)
                self._sockets += [client, server]
                self._streams.append(bytearray())
                for ends in ((client, server, self._streams[-1]), (server, client, None)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, target, kept):
        with suppress(OSError):
            while data := source.recv(1 << 20):
                if kept is not None:
                    kept += data
                    time.sleep(self.delay)
                if source not in self._silenced:
                    target.sendall(data)
            target.shutdown(socket.SHUT_WR)

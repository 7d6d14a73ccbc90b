"""The endpoint that Prometheus scrapes. Camera names are data too, so it needs a read key."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from socketserver import ThreadingTCPServer

from prometheus_client import MetricsHandler

from edgewise.errors import AccessError, ForbiddenError
from edgewise.protocol.access import bearer
from edgewise_services.runtime.endpoint import checked_access, server_tls
from edgewise_services.runtime.settings import Settings
from edgewise_services.runtime.sites import check_site, listen

log = logging.getLogger(__name__)


class _Server(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, settings: Settings) -> None:
        self.settings, self.access, tls = settings, checked_access(settings), server_tls(settings)
        listener, self.url = listen(settings, settings.metrics_port, "metrics")
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        # Each handshake happens in its caller's own thread, so a silent caller holds up nobody.
        self.socket = tls.wrap_socket(listener, True, do_handshake_on_connect=False) if tls else listener

    def handle_error(self, *_: object) -> None:
        log.debug("a scrape broke off", exc_info=True)


class _Handler(MetricsHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        try:
            check_site("GET", self.headers.get, self.server.settings)
            self.server.access.check(bearer(self.headers.get("authorization", "")), "GetStatus")
        except ForbiddenError as error:
            self._refuse(HTTPStatus.FORBIDDEN, str(error))
        except AccessError:
            self._refuse(HTTPStatus.UNAUTHORIZED, "metrics need an API key, sent as a bearer token")
        else:
            super().do_GET()

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/plain")
        self.send_header("WWW-Authenticate", "Bearer")
        self.end_headers()
        self.wfile.write(f"{reason}\n".encode())


@contextmanager
def metrics_endpoint(settings: Settings) -> Iterator[str]:
    """Serves while the block runs, and gives its URL."""
    with _Server(settings) as server:
        threading.Thread(target=server.serve_forever, args=[0.2], name="metrics", daemon=True).start()
        try:
            yield f"{server.url}/metrics"
        finally:
            server.shutdown()

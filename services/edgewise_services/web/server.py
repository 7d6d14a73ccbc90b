"""Running the console's application beside the rest of a process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from edgewise.protocol.api import Api
from edgewise_services.runtime.endpoint import server_tls
from edgewise_services.runtime.settings import Settings
from edgewise_services.runtime.sites import listen
from edgewise_services.web.app import create_app

_GRACE_SECONDS = 3


@contextmanager
def serve_console(api: Api, settings: Settings) -> Iterator[str]:
    """Serves the console and the HTTP API while the block runs, and gives their URL."""
    stopping = threading.Event()
    tls = server_tls(settings)
    config = uvicorn.Config(
        create_app(api, settings, stopping),
        ssl_context_factory=(lambda *_: tls) if tls else None,
        ws="none",
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_config=None,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    listener, url = listen(settings, settings.http_port, "the console")
    thread = threading.Thread(target=server.run, args=[[listener]], name="console", daemon=True)
    with listener:
        thread.start()
        try:
            yield url
        finally:
            stopping.set()
            server.should_exit = True
            thread.join(_GRACE_SECONDS + 1)

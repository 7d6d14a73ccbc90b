"""The embedded engine with a server's endpoints and sources around it."""

import socket
import time
from contextlib import ExitStack, closing

from edgewise.client.index import Index
from edgewise.errors import UnavailableError
from edgewise.protocol import wire
from edgewise_services.cli.options import open_index
from edgewise_services.cli.output import print_json, say
from edgewise_services.gateway.cameras import CameraFeed
from edgewise_services.gateway.folders import FolderFeed
from edgewise_services.outputs import calling_out
from edgewise_services.runtime.endpoint import Endpoint, checked_access, stop_signal
from edgewise_services.runtime.logs import start_logging
from edgewise_services.runtime.metrics_endpoint import metrics_endpoint
from edgewise_services.runtime.settings import Settings

_WAIT_SECONDS = 5  # for a command that holds the folder


def run_standalone(settings: Settings, as_json: bool = False) -> None:
    from edgewise_services.web import serve_console  # only a server pays for loading FastAPI

    start_logging(as_json=settings.log_format == "json")
    checked_access(settings)
    with ExitStack() as stack:
        index = stack.enter_context(_held_index(settings))
        engine = index.engine
        assert engine
        endpoint = stack.enter_context(Endpoint(dict(zip(wire.PUBLIC, engine.api, strict=True)), settings))
        addresses = {
            "console": stack.enter_context(serve_console(engine.api, settings)),
            "grpc": endpoint.address,
            "metrics": stack.enter_context(metrics_endpoint(settings)),
        }
        stack.enter_context(calling_out(engine.backend, settings, addresses["console"]))
        engine.warm_up()
        stop = stop_signal()
        engine.backend.retain(settings.retention_rules)
        stack.enter_context(closing(FolderFeed(settings.watch, index)))
        if settings.cameras:
            stack.enter_context(
                closing(CameraFeed("embedded", settings.cameras, engine.admission, engine.backend.ledger))
            )
        endpoint.set_ready(True)
        if as_json:
            print_json(addresses, one_line=True)
        else:
            say(f"Serving {index.folder.path}. Ctrl-C stops it.")
            print(*(f"  {name:9}{address}" for name, address in addresses.items()), sep="\n", flush=True)
        stop.wait()


def free_or_any(port: int) -> int:
    """`port`, or 0 where something else has it."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return 0
    return port


def _held_index(settings: Settings) -> Index:
    """A server must hold the folder itself. It waits for a short command to finish."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while not (index := open_index(settings, create=True)).engine:
        index.close()
        if time.monotonic() > deadline:
            raise UnavailableError(f"another process holds {index.folder.path}: stop it, or let it finish")
        time.sleep(0.2)
    return index

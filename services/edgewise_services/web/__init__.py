"""The web console, and the HTTP API that it uses."""

from edgewise_services.web.server import serve_console

__all__ = ["serve_console"]

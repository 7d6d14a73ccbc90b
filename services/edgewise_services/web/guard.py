"""What every request passes before a route, or any of its body, is looked at."""

import logging
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edgewise.errors import AccessError, EdgewiseError, UnavailableError
from edgewise.protocol.access import Access, bearer
from edgewise.protocol.api import Api
from edgewise.protocol.limits import MAX_CALLS
from edgewise_services.runtime.settings import Settings
from edgewise_services.runtime.sites import check_site
from edgewise_services.web.bulkheads import Bulkhead
from edgewise_services.web.context import Served
from edgewise_services.web.refusals import refusal
from edgewise_services.web.sessions import Cookie, cookie_of

log = logging.getLogger(__name__)

STATIC = Path(__file__).with_name("static")
#: The health check, and what the sign-in page loads. Every other path needs a key, whether it exists or not.
OPEN_PATHS = frozenset({"/healthz", "/sign-in.js", "/base.css", "/icon.svg"})
#: What people open in a browser. Without a key, the sign-in page stands in place, so a shared link survives.
_PAGES = frozenset({"/", "/index.html", "/docs"})
#: It checks nothing, and only has the OpenAPI document say that a route takes a key.
BEARER = HTTPBearer(auto_error=False)

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, access: Access, api: Api) -> None:
        self._app = app
        self._settings = settings
        self._access = access
        self._api = api
        self._calls = Bulkhead("calls", MAX_CALLS)
        self._sign_in_page = (STATIC / "sign-in.html").read_bytes()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                # What the index holds must not outlive a delete or a sign-out in a browser's cache.
                headers["cache-control"] = "no-store" if _is_data(scope) else "private, no-cache"
            await send(message)

        request = Request(scope)
        try:
            check_site(request.method, request.headers.get, self._settings)
            if scope["path"] in OPEN_PATHS:
                return await self._app(scope, receive, send_with_headers)
            cookie = self._authenticate(request)
            with self._calls.place():
                if cookie:
                    await self._check_signed_in(cookie, scope)
                return await self._app(scope, receive, send_with_headers)
        except ClientDisconnect:
            return None
        except EdgewiseError as error:
            response = refusal(error)
            if response.status_code == 401 and scope["path"] in _PAGES:
                response = HTMLResponse(self._sign_in_page, 401, {"www-authenticate": "Bearer"})
        except Exception:
            log.exception("a call failed")
            response = refusal(EdgewiseError("the server failed: its log says why"))
        return await response(scope, receive, send_with_headers)

    def _authenticate(self, request: Request) -> Cookie | None:
        """The cookie, where that is what the caller came with."""
        key = bearer(request.headers.get("authorization", ""))
        cookie = None if key else cookie_of(request, self._access)
        request.state.key = key = cookie.key if cookie else key
        if not key and not self._access.is_open:
            raise AccessError("this server needs an API key: send `Authorization: Bearer KEY`, or sign in")
        self._access.check(key, "GetStatus")
        return cookie

    async def _check_signed_in(self, cookie: Cookie, scope: Scope) -> None:
        try:
            is_signed_out = await run_in_threadpool(cookie.is_signed_out, self._api)
        except UnavailableError:
            if _is_data(scope):
                raise
            return  # the console's own files still load, so that it can tell of the outage
        if is_signed_out:
            raise AccessError("this session was signed out: sign in again")


def _is_data(scope: Scope) -> bool:
    return bool(scope["path"].startswith("/v1/"))


async def check_role(
    request: Request, served: Served, _documented: Annotated[object, Depends(BEARER)]
) -> None:
    """A route is named after the gRPC method that it calls, and needs that method's role."""
    served.access.check(request.state.key, request.scope["route"].name)

"""Signing in. A page cannot send a header with a thumbnail's request, so the browser gets a cookie.

Cookies reach every port of a host. So this one holds no key, only an expiry time and a random name, signed
with the key: any replica can check it, and taking the key away ends its sessions. The catalogue lists those
that were signed out, until they would have expired.
"""

import hashlib
import hmac
import secrets
import time
from typing import NamedTuple

from fastapi import APIRouter, Request, Response

from edgewise.errors import AccessError
from edgewise.protocol.access import Access, bearer
from edgewise.protocol.api import Api
from edgewise.protocol.limits import MAX_MESSAGE_BYTES
from edgewise.v1.search_pb2 import CheckSessionRequest, EndSessionRequest
from edgewise_services.web.answers import Session, answer
from edgewise_services.web.bulkheads import MAX_UPLOAD_BYTES
from edgewise_services.web.context import Served

SESSION_SECONDS = 7 * 86_400

router = APIRouter(tags=["Session"])


class Cookie(NamedTuple):
    """A session's cookie that is rightly signed, and has not expired."""

    key: str
    expiry: int
    digest: str

    def is_signed_out(self, api: Api) -> bool:
        return api.search.check_session(CheckSessionRequest(session=self.digest)).ended


@router.get("/session", summary="See what the caller may do", response_model=Session)
async def get_session(request: Request, served: Served) -> Response:
    access = served.access
    may_write = access.is_open or request.state.key in access.write_keys
    return answer(
        Session("write" if may_write else "read", not access.is_open, MAX_MESSAGE_BYTES, MAX_UPLOAD_BYTES)
    )


@router.post("/session", summary="Sign in", status_code=204)
async def sign_in(request: Request, response: Response, served: Served) -> None:
    """Trades the bearer token for a cookie that lasts a week. A server without keys needs none."""
    if served.access.is_open:
        return
    if not (key := bearer(request.headers.get("authorization", ""))):
        raise AccessError("signing in takes the key itself: a session cannot prolong itself")
    # Behind a proxy that ends TLS, only the page's origin tells.
    secure = request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https:")
    token = _token(key, f"{int(time.time()) + SESSION_SECONDS}.{secrets.token_hex(8)}")
    response.set_cookie(_cookie_name(request), token, SESSION_SECONDS, secure=secure, httponly=True)


@router.delete("/session", summary="Sign out", status_code=204)
def sign_out(request: Request, response: Response, served: Served) -> None:
    """The cookie stops working on every gateway, and so does any copy of it."""
    if cookie := cookie_of(request, served.access):
        message = EndSessionRequest(session=cookie.digest)
        message.expire_time.FromSeconds(cookie.expiry)
        served.api.search.end_session(message)
    response.delete_cookie(_cookie_name(request))


def cookie_of(request: Request, access: Access) -> Cookie | None:
    token = request.cookies.get(_cookie_name(request), "")
    claims = token.rpartition(".")[0]
    for key in (*access.write_keys, *access.read_keys):
        if hmac.compare_digest(token.encode(), _token(key, claims).encode()):
            cookie = Cookie(key, int(claims.partition(".")[0]), hashlib.sha256(token.encode()).hexdigest())
            return cookie if cookie.expiry > time.time() else None
    return None


def _token(key: str, claims: str) -> str:
    return f"{claims}.{hmac.digest(key.encode(), f'console session {claims}'.encode(), 'sha256').hex()}"


def _cookie_name(request: Request) -> str:
    """Two servers on one machine must not sign each other's users out."""
    port = request.headers["host"].rpartition(":")[2]
    return f"edgewise-{port}" if port.isdecimal() else "edgewise"

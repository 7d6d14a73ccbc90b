"""The application: the guard, the API's routes and the console's files."""

import mimetypes
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from anyio import to_thread
from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from edgewise.protocol.api import Api
from edgewise.protocol.limits import MAX_CALLS
from edgewise_services.runtime.endpoint import checked_access
from edgewise_services.runtime.settings import Settings
from edgewise_services.web import alerts, editing, folders, images, index, searching, sessions, tracks
from edgewise_services.web.context import Context
from edgewise_services.web.guard import BEARER, STATIC, Guard, check_role
from edgewise_services.web.refusals import Refusal, refuse_request

_DESCRIPTION = (
    "The methods of the gRPC API, over HTTP. Pictures are raw request bodies, everything else goes in the "
    "query string, and answers are JSON. Where the server has keys, send one as a bearer token."
)


def create_app(api: Api, settings: Settings, stopping: threading.Event) -> FastAPI:
    app = FastAPI(
        title="Edgewise",
        version="1",
        description=_DESCRIPTION,
        docs_url=None,  # both of FastAPI's own pages load from a CDN
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.endpoint.__name__,
        exception_handlers={RequestValidationError: refuse_request, HTTPException: refuse_request},
        responses={"default": {"model": Refusal, "description": "A refusal, with its reason"}},
        lifespan=_with_a_thread_for_each_call,
    )
    app.state.context = context = Context(api, checked_access(settings), stopping)
    app.add_middleware(Guard, settings=settings, access=context.access, api=api)
    for routes in (searching, images, editing, folders, alerts, tracks, index):
        app.include_router(routes.router, prefix="/v1", dependencies=[Depends(check_role)])
    app.include_router(sessions.router, prefix="/v1", dependencies=[Depends(BEARER)])

    @app.get("/healthz", tags=["Index"], summary="Check that the server answers")
    async def health() -> dict[str, str]:
        """It needs no key."""
        return {"status": "serving"}

    @app.get("/docs", include_in_schema=False)
    async def docs() -> RedirectResponse:
        return RedirectResponse("./#/api")

    mimetypes.add_type("text/javascript", ".js")  # some systems say text/plain, which no module may be
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


@asynccontextmanager
async def _with_a_thread_for_each_call(_: FastAPI) -> AsyncIterator[None]:
    """Calls are refused past their limits, so none should queue behind uploads for a thread."""
    to_thread.current_default_thread_limiter().total_tokens = MAX_CALLS
    yield

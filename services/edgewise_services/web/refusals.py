"""The status of each error, and the one shape that they all have."""

from dataclasses import dataclass
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from edgewise import errors
from edgewise.protocol.limits import MAX_ERROR_LENGTH
from edgewise_services.web.answers import answer


class TooLargeError(errors.LimitError):
    """A body past its limit."""


class StalledError(errors.InvalidInputError):
    """A body that stopped arriving."""


STATUSES: dict[type[errors.EdgewiseError], HTTPStatus] = {
    errors.InvalidInputError: HTTPStatus.BAD_REQUEST,
    errors.AccessError: HTTPStatus.UNAUTHORIZED,
    errors.ForbiddenError: HTTPStatus.FORBIDDEN,
    errors.NotFoundError: HTTPStatus.NOT_FOUND,
    StalledError: HTTPStatus.REQUEST_TIMEOUT,
    errors.RecipeError: HTTPStatus.CONFLICT,
    TooLargeError: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    errors.OverloadedError: HTTPStatus.TOO_MANY_REQUESTS,
    errors.EdgewiseError: HTTPStatus.INTERNAL_SERVER_ERROR,
    errors.UnavailableError: HTTPStatus.SERVICE_UNAVAILABLE,
}
_HEADERS = {
    HTTPStatus.UNAUTHORIZED: {"www-authenticate": "Bearer"},
    HTTPStatus.REQUEST_TIMEOUT: {"connection": "close"},
    HTTPStatus.TOO_MANY_REQUESTS: {"retry-after": "1"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"retry-after": "1"},
}


@dataclass(frozen=True)
class Refusal:
    error: str


def refusal(error: errors.EdgewiseError) -> Response:
    status = next(STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES)
    return answer(Refusal(str(error)[:MAX_ERROR_LENGTH]), status, _HEADERS.get(status))


def invalid_body(error: ValidationError) -> RequestValidationError:
    """For a body that a route validates itself, so that it is refused as a bad parameter is."""
    return RequestValidationError(
        [problem | {"loc": ("body", *problem["loc"])} for problem in error.errors()]
    )


async def refuse_request(_: Request, error: RequestValidationError | HTTPException) -> Response:
    """What the framework itself turns down."""
    if isinstance(error, HTTPException):
        return answer(
            Refusal(f"{error.detail.lower()}: /docs lists the routes"), error.status_code, error.headers
        )
    reasons = (
        f"there is no parameter called {problem['loc'][1]}"
        if problem["type"] == "extra_forbidden"
        else f"{problem['loc'][:2][-1]}: {problem['msg'].removeprefix('Value error, ').lower()}"
        for problem in error.errors()
    )
    return refusal(errors.InvalidInputError("; ".join(reasons)))

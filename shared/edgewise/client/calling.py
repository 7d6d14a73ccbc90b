"""How a session calls its `Api`, and carries on when the index changes hands."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Self, TypeVar

from edgewise.client.arguments import (
    QueryPicture,
)
from edgewise.errors import NotFoundError, UnavailableError
from edgewise.protocol.api import Api

if TYPE_CHECKING:
    pass

T = TypeVar("T")


class Calling(ABC):
    api: Api
    _closed = False

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, action: Callable[[Api], T]) -> T:
        """Run `action`, again if the index changed hands meanwhile."""
        while True:
            api = self.api
            try:
                return action(api)
            except UnavailableError:
                if self._closed:
                    raise UnavailableError(f"this {type(self).__name__} is closed") from None
                if not self._recover(api):
                    raise

    def _call_with_query(self, query: QueryPicture | None, action: Callable[[Api], T]) -> T:
        """A string that names no file was sent as an id. If it is no id either, say both."""
        try:
            return self._call(action)
        except NotFoundError as error:
            if isinstance(query, str) and "no image with the id" in str(error):
                raise NotFoundError(
                    f"{query} is neither a file nor the id of a stored image. For words, use text= or --text"
                ) from None
            raise

    def _recover(self, failed: Api) -> bool:
        """Replace `api` where that can help, and say whether it did."""
        return False

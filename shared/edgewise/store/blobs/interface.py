"""What a blob store has to offer."""

from collections.abc import Mapping, Sequence
from typing import Protocol


class Blobs(Protocol):
    """Bytes under keys of the form "folder/name". A passing fault raises UnavailableError."""

    def put(self, key: str, data: bytes) -> None:
        """Store `data` whole or not at all. It is durable when this returns."""

    def put_copies(self, blobs: Mapping[str, bytes]) -> None:
        """Store many small copies of what is safe elsewhere, quickly. A power cut may lose them."""

    def get(self, key: str) -> bytes:
        """Raises NotFoundError where there is none."""

    def keys(self, folder: str) -> list[str]: ...

    def remove(self, keys: Sequence[str]) -> None:
        """Also what an interrupted `put` left of them. Absent ones are no error."""

    def free_bytes(self) -> int | None:
        """None where there is no disk to fill."""

"""API keys, and the role that each method needs."""

import hmac
from dataclasses import dataclass, field

from edgewise.errors import AccessError, ForbiddenError

#: Every other method, present or future, needs a write key.
READING = frozenset(
    {
        "Search",
        "GetImage",
        "GetPicture",
        "GetPreview",
        "GetEmbeddings",
        "ListImages",
        "ListTracks",
        "GetTrack",
        "ListDuplicates",
        "CheckFiles",
        "GetStatus",
        "EndSession",
        "CheckSession",
        "ListAlerts",
        "WatchAlerts",
        "ServerReflectionInfo",
    }
)


@dataclass(frozen=True)
class Access:
    """With no keys at all, everything is open. A write key may also read."""

    read_keys: tuple[str, ...] = field(default=(), repr=False)
    write_keys: tuple[str, ...] = field(default=(), repr=False)

    @property
    def is_open(self) -> bool:
        return not self.read_keys and not self.write_keys

    def check(self, key: str, method: str) -> None:
        if self.is_open or _is_among(key, self.write_keys):
            return
        if not _is_among(key, self.read_keys):
            raise AccessError(
                "this API key is not known" if key else "this server needs an API key: set EDGEWISE_KEY"
            )
        if method not in READING:
            raise ForbiddenError("this API key may only read")


def bearer(header: str) -> str:
    """The key in an Authorization header."""
    scheme, _, key = header.partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""


def _is_among(key: str, keys: tuple[str, ...]) -> bool:
    return bool(key) and any(hmac.compare_digest(key.encode(), known.encode()) for known in keys)

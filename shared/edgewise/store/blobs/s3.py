"""Blobs in an S3 bucket."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import S3Store

from edgewise.errors import NotFoundError, UnavailableError
from edgewise.protocol.api import in_calls

_REQUESTS_AT_ONCE = 32
#: A server works through one request's keys in turn, so a few smaller requests end sooner than a full one.
_KEYS_PER_DELETE = 200
#: A request has 30 seconds, so a larger blob travels in parts. This is the smallest that S3 allows.
_PART_BYTES = 5 << 20
_PARTS_AT_ONCE = 4


class S3Blobs:
    """`keys` are an access key and its secret. Without them, AWS's variables or the machine's role apply."""

    def __init__(
        self,
        bucket: str,
        *,
        prefix: str | None = None,
        endpoint: str | None = None,
        region: str | None = None,
        keys: tuple[str, str] | None = None,
    ) -> None:
        access_key, secret = keys or (None, None)
        given = {
            "endpoint": endpoint,
            "region": region,
            "access_key_id": access_key,
            "secret_access_key": secret,
        }
        config: Any = {name: value for name, value in given.items() if value}
        self._bucket = bucket
        with self._explained():
            self._store = S3Store(
                bucket,
                prefix=prefix,
                config=config,
                client_options={"allow_http": (endpoint or "").startswith("http://")},
                retry_config={"max_retries": 6, "retry_timeout": timedelta(seconds=15)},
            )

    def put(self, key: str, data: bytes) -> None:
        with self._explained():
            in_parts = len(data) > _PART_BYTES
            self._store.put(
                key, data, use_multipart=in_parts, chunk_size=_PART_BYTES, max_concurrency=_PARTS_AT_ONCE
            )

    def put_copies(self, blobs: Mapping[str, bytes]) -> None:
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
            list(threads.map(self.put, blobs, blobs.values()))

    def get(self, key: str) -> bytes:
        with self._explained():
            try:
                answer = self._store.get(key)
                if (size := answer.meta["size"]) <= _PART_BYTES:
                    return bytes(answer.bytes())
                del answer  # which ends its request
                return self._get_in_parts(key, size)
            except FileNotFoundError:
                self.keys(key)  # with the whole bucket gone, nothing is known to be absent
                raise NotFoundError(f"the blob store has no {key}") from None

    def keys(self, folder: str) -> list[str]:
        with self._explained():
            return [entry["path"] for entries in self._store.list(folder) for entry in entries]

    def remove(self, keys: Sequence[str]) -> None:
        with self._explained(), ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
            list(threads.map(self._store.delete, map(list, in_calls(keys, _KEYS_PER_DELETE))))

    def free_bytes(self) -> None:
        return None

    def _get_in_parts(self, key: str, size: int) -> bytes:
        def part(start: int) -> Any:
            return self._store.get_range(key, start=start, end=min(start + _PART_BYTES, size))

        with ThreadPoolExecutor(_PARTS_AT_ONCE) as threads:
            return b"".join(threads.map(part, range(0, size, _PART_BYTES)))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            reason = str(error).partition("\n\nDebug source")[0]
            raise UnavailableError(f"the S3 bucket {self._bucket} failed: {reason}") from error

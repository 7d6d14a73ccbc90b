"""An index that a server holds."""

import os
from pathlib import Path

from edgewise.client.session import Session
from edgewise.protocol.connection import Connection
from edgewise.protocol.stubs import remote_api


class Client(Session):
    """The methods of `Index`, on the server at "host:port".

    `key` is an API key, by default $EDGEWISE_KEY. `tls` is True to trust the system's authorities, or the
    path of the certificate to trust.
    """

    def __init__(self, address: str, *, key: str | None = None, tls: bool | str | Path = False) -> None:
        self._connection = Connection(address, key or os.environ.get("EDGEWISE_KEY"), tls)
        self.api = remote_api(self._connection)

    def close(self) -> None:
        self._closed = True
        self._connection.close()

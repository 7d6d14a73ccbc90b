"""Matrix products on one thread, for as long as any picture is being analysed in this process.

BLAS adds in another order on several threads, so results would depend on the number of cores. For matrices
this small it is slower too. The caller's own setting returns afterwards.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)
_lock = threading.Lock()
_users: list[None] = []
_limit = ExitStack()


@contextmanager
def on_one_thread() -> Iterator[None]:
    with _lock:
        if not _users:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _limit.close()

"""A quantity, such as memory, that threads share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Budget:
    """First come, first served. A claim beyond the whole budget waits for all of it, and runs alone."""

    def __init__(self, total: int) -> None:
        self._total = self._free = total
        self._turn = threading.Lock()
        self._returned = threading.Condition()

    def take(self, amount: int) -> None:
        if amount := min(amount, self._total):
            with self._turn, self._returned:
                self._returned.wait_for(lambda: self._free >= amount)
                self._free -= amount

    def give_back(self, amount: int) -> None:
        with self._returned:
            self._free += min(amount, self._total)
            self._returned.notify()

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        self.take(amount)
        try:
            yield
        finally:
            self.give_back(amount)

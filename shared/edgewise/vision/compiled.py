"""The one way that kernels are compiled."""

import logging
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import event

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on first use, keep the result on disk, and run it without the GIL."""
    # Reordering sums lets loops vectorize; infinities and NaN keep their meaning.
    fastmath = {"reassoc", "contract", "arcp", "nsz"}
    compiled = numba.njit(cache=True, nogil=True, fastmath=fastmath, error_model="numpy")(function)
    return cast(Callable[P, R], compiled)


class _Notice(event.Listener):  # type: ignore[misc]
    """Says once why the first run is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("edgewise."):
            self.said = True
            logging.getLogger(__name__).warning("Compiling this step for this machine. That happens once.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())

"""The caller's side of a reindex: following it, and then sending the photos that lack detail again."""

import itertools
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from edgewise.errors import NotFoundError, RecipeError, UnavailableError

if TYPE_CHECKING:
    from edgewise.client.session import Session

#: Takes how many are done, and of how many.
OnProgress: TypeAlias = Callable[[int, int], object]

_POLL_SECONDS = 0.2


def wait_for_reindex(session: "Session", recipe_id: str, on_progress: OnProgress) -> None:
    while (status := session.status()).HasField("reindex"):
        if status.reindex.error:
            raise UnavailableError(f"the reindex is held up, and goes on once it can: {status.reindex.error}")
        on_progress(status.reindex.done, status.reindex.total)
        time.sleep(_POLL_SECONDS)
    if status.recipe_id != recipe_id:
        raise RecipeError(f"another reindex, to {status.recipe_id}, took the place of this one")


def add_detail(
    session: "Session", ids: Sequence[str], files: Sequence[Path], on_progress: OnProgress
) -> None:
    """The photos with `ids` have their originals stored, and the others are read from their `files`."""
    done, total = itertools.count(1), len(ids) + len(files)
    for image_id in ids:
        with suppress(NotFoundError):
            session.replay(image_id)
        on_progress(next(done), total)
    session.add(files, on_result=lambda _: on_progress(next(done), total))
    for image_id in ids:
        with suppress(NotFoundError):
            session.get(image_id, wait=math.inf)

"""Makes this process die, as by kill -9, just before a chosen write to any of an index's stores."""

import os
import sys

from sqlalchemy import Engine, event

from edgewise.store.vectors.embedded.segment import Segment

_WRITES = {"os.rename", "os.remove", "os.mkdir", "shutil.rmtree"}
_writes_left = [0]


def crash_at_write(number):
    """Counted from now, from 1. 0 calls it off."""
    _writes_left[0] = number


def _count_write(*_):
    _writes_left[0] -= 1
    if _writes_left[0] == 0:
        os._exit(9)


def _counted(change):
    def counting(*arguments):
        _count_write()
        return change(*arguments)

    return counting


def install():
    # Not what a removal does within one folder, nor each name that a blob might have had.
    def audit(name, arguments):
        path = os.fsdecode(arguments[0]) if name in _WRITES and not isinstance(arguments[0], int) else ""
        if os.path.isabs(path) and os.path.lexists(path) != (name == "os.mkdir"):  # noqa: PTH117
            _count_write()

    sys.addaudithook(audit)
    event.listen(Engine, "commit", _count_write)
    Segment.without = _counted(Segment.without)

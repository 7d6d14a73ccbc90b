"""Telling a file that was deleted or moved from one whose disk is only away."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from edgewise.sources.folders import FoundFile, is_gone, is_hidden
from edgewise.v1.image_pb2 import File

#: What a file manager leaves in any folder that it shows, an empty mount point included.
_LITTER = {"thumbs.db", "desktop.ini"}


class Disks:
    """It remembers what it has seen of folders, so make one for each scan."""

    def __init__(self) -> None:
        self._mount_of = cache(_mount_of)
        self._looks_unmounted = cache(_looks_unmounted)

    def describe(self, found: FoundFile, host: str) -> File:
        file = File(path=os.fsencode(found.path), size=found.size, modified_ns=found.mtime_ns, host=host)
        with suppress(OSError):
            file.inode = Path(found.path).stat().st_ino & (2**64 - 1)
            file.mount = self._mount_of(Path(found.path).parent)
        return file

    def absent_disk(self, file: File) -> Path | None:
        """For a file that is gone, the folder that looks like its disk's bare mount point, if any does."""
        if file.mount and not os.path.ismount(file.mount):
            return Path(os.fsdecode(file.mount))
        return self._looks_unmounted(Path(os.fsdecode(file.path)).parent)

    def has_moved(self, earlier: File, now: File) -> bool:
        """Whether the same content at `now` is that very file, and not a copy of one that may come back."""
        if not is_gone(earlier.path):
            return False
        if earlier.inode and (earlier.inode, earlier.modified_ns) == (now.inode, now.modified_ns):
            return True
        # Within one disk a folder that was moved keeps its inodes. This one vanished, and a copy appeared.
        is_copy = earlier.inode and earlier.mount == now.mount and is_gone(os.path.dirname(earlier.path))  # noqa: PTH120
        return not is_copy and not self.absent_disk(earlier)


def _mount_of(folder: Path) -> bytes:
    real = folder.resolve()
    return os.fsencode(next(each for each in (real, *real.parents) if os.path.ismount(each)))


def _looks_unmounted(folder: Path) -> Path | None:
    """The nearest folder that is there, if it is empty, or a link that leads nowhere."""
    nearest = next(each for each in (folder, *folder.parents) if not is_gone(os.fsencode(each)))
    try:
        names = (entry.name for entry in nearest.iterdir())
        return None if any(not is_hidden(name) and name.lower() not in _LITTER for name in names) else nearest
    except NotADirectoryError:
        return None
    except OSError:
        return nearest

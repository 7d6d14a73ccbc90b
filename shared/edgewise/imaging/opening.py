"""Opening users' picture files: their readers, the limits, and faults put into plain words."""

import io
import pkgutil
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from edgewise.errors import EdgewiseError, InvalidInputError, LimitError
from edgewise.imaging.formats import HEAD_BYTES, Format, picture_format
from edgewise.imaging.readers.base import PEAK_BYTES

MAX_BYTES = 1_000_000_000
MAX_DECODING_BYTES = 2 << 30
MAX_SIDE = 100_000
MAX_PAGES = 2_000

# For Pillow's own copy. Deeper grey is copied twice more on its way to 8 bits.
_BYTES_PER_PIXEL = {"1": 1, "L": 1, "P": 1, "I;16": 7, "I": 13, "F": 13}
_SCRATCH_BYTES = 48_000_000
_imported = cache(pkgutil.resolve_name)


def file_size(data: bytes | Path) -> int:
    """The size of `data`, after checking that a path names an ordinary file, since a pipe would block."""
    if not isinstance(data, Path):
        return len(data)
    try:
        status = data.stat()
    except OSError as error:
        raise _unreadable(error) from error
    if not stat.S_ISREG(status.st_mode):
        raise InvalidInputError("this is a folder, a pipe or a device, not a file")
    return status.st_size


def open_file(data: bytes | Path) -> BinaryIO:
    if file_size(data) == 0:
        raise InvalidInputError("the file is empty")
    try:
        return data.open("rb") if isinstance(data, Path) else io.BytesIO(data)
    except OSError as error:
        raise _unreadable(error) from error


def read_file(path: Path) -> bytes:
    _check_size(path)
    with open_file(path) as file:
        try:
            return file.read()
        except OSError as error:
            raise _unreadable(error) from error


def check_dimensions(width: int, height: int, decoding_bytes: int) -> None:
    picture = f"the picture is {width:,} x {height:,} pixels"
    if max(width, height) > MAX_SIDE:
        raise LimitError(f"{picture}, and the limit is {MAX_SIDE:,} pixels a side")
    if decoding_bytes > MAX_DECODING_BYTES:
        needed, limit = decoding_bytes / 1e9, MAX_DECODING_BYTES / 1e9
        raise LimitError(f"{picture}: decoding it takes {needed:.2f} GB, and the limit is {limit:.2f} GB")


@contextmanager
def quiet_pillow() -> Iterator[None]:
    """Hold back Pillow's remarks on odd metadata, which name no file and help nobody."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        yield


@contextmanager
def opened(data: bytes | Path) -> Iterator[Iterator[Image.Image]]:
    """The pages of a picture file, with only their headers read. Faults in the block become our errors."""
    _check_size(data)
    with open_file(data) as file, quiet_pillow():
        name = "picture"
        try:
            format = _required_format(file.read(HEAD_BYTES))
            name = format.name
            yield _pages(file, format, file_size(data))
        except EdgewiseError:
            raise
        except Image.DecompressionBombError as error:
            raise LimitError(f"the {name} picture has more pixels than Pillow's limit") from error
        except MemoryError as error:
            raise LimitError("there is not enough memory to decode the picture") from error
        except Exception as error:  # each decoder has its own ways to complain
            detail = "bad header" if isinstance(error, SyntaxError) else " ".join(str(error).split())
            raise InvalidInputError(f"the {name} file is cut off or damaged ({detail})") from error


def peak_bytes(image: Image.Image) -> int:
    """An estimate of the memory that decoding a page takes, at the size that it is drafted to."""
    return int(image.info[PEAK_BYTES]) + min(_SCRATCH_BYTES, 24 * image.width * image.height)


def _pages(file: BinaryIO, format: Format, size: int) -> Iterator[Image.Image]:
    """Not by `Image.open`, whose pixel limit and list of formats can only be set for the whole process."""
    file.seek(0)
    read = _imported(format.reader)(file)
    for page in [read] if isinstance(read, Image.Image) else read:
        bytes_per_pixel = format.bytes_per_pixel or _BYTES_PER_PIXEL.get(page.mode, 4)
        page.info[PEAK_BYTES] = size + page.info.get(PEAK_BYTES, bytes_per_pixel * page.width * page.height)
        yield page


def _check_size(data: bytes | Path) -> None:
    if (size := file_size(data)) > MAX_BYTES:
        raise LimitError(f"the file has {size:,} bytes, and the limit is {MAX_BYTES:,}")


def _required_format(head: bytes) -> Format:
    if format := picture_format(head):
        return format
    raise InvalidInputError("not a JPEG, PNG, WebP, GIF, TIFF, HEIC, RAW or other picture that can be read")


def _unreadable(error: OSError) -> InvalidInputError:
    return InvalidInputError(f"the file cannot be read: {str(error.strerror).lower()}")

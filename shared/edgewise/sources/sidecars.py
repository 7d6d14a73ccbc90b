"""Capture times that are kept in a file beside the picture, by Google Takeout or by a photo editor."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from edgewise.imaging.captured import xmp_time
from edgewise.imaging.times import plausible

_LARGEST_SIDECAR = 1 << 20
_TAKEOUT_STEM_LENGTH = 46  # Takeout cuts a sidecar's name here, before any "(1)" and ".json"
# An edited copy shares its original's sidecar. The word is in the account's language.
_TAKEOUT_STEM = re.compile(
    r"(?P<original>.*?)(-(edited|effects|bearbeitet|modifié|editado|modificato|bewerkt|edytowane|編集済み))?"
    r"(?P<number>\(\d+\))?",
    re.DOTALL | re.IGNORECASE,
)
_LIVE_PHOTO_CLIPS, _LIVE_PHOTO_STILLS = (".mp4", ".mov"), (".HEIC", ".JPG", ".heic", ".jpg")


def sidecar_time(path: Path) -> datetime | None:
    """When the picture or video at `path` was taken, if a sidecar says. A damaged one counts as absent."""
    return next(filter(None, _noted_times(path)), None)


def _noted_times(path: Path) -> Iterator[datetime | None]:
    for name in dict.fromkeys(_takeout_names(path)):
        yield _takeout_time(_read(path.parent / name))
    for name in (f"{stem}.{suffix}" for stem in (path.name, path.stem) for suffix in ("xmp", "XMP")):
        yield xmp_time(_read(path.parent / name))


def _takeout_names(path: Path) -> Iterator[str]:
    parts = _TAKEOUT_STEM.fullmatch(path.stem)
    assert parts
    suffixes = path.suffix, *(_LIVE_PHOTO_STILLS if path.suffix.lower() in _LIVE_PHOTO_CLIPS else ())
    for stem, number in ((path.stem, ""), (parts["original"], parts["number"] or "")):
        for owner in (*(stem + suffix for suffix in suffixes), stem):
            for name in (f"{owner}.supplemental-metadata", owner):
                yield f"{name}{number}.json"
                yield f"{name[:_TAKEOUT_STEM_LENGTH]}{number}.json"


def _takeout_time(content: bytes | None) -> datetime | None:
    with suppress(ValueError, LookupError, TypeError, OverflowError, OSError, RecursionError):
        seconds = int(json.loads(content)["photoTakenTime"]["timestamp"]) if content else 0
        return plausible(datetime.fromtimestamp(seconds, UTC))
    return None


def _read(path: Path) -> bytes | None:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= _LARGEST_SIDECAR:
            return path.read_bytes()
    return None

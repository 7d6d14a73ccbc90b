"""What a camera's process and its parent tell each other."""

from dataclasses import dataclass, field

from edgewise.sources.shots import Shot

LONGEST_BACKOFF = 3.0
_SHORTEST_BACKOFF = 0.25
_STEADY_SECONDS = 30


@dataclass(frozen=True)
class Stream:
    """What FFmpeg is to open, and how."""

    url: str = field(repr=False)
    demuxer: str
    options: dict[str, str]


@dataclass(frozen=True)
class CaptureSettings:
    """A camera's settings as plain data, which spares each child process from importing pydantic."""

    name: str
    stream: Stream
    rate: float
    ignore: tuple[tuple[int, int, int, int], ...]
    keep_full_size: bool
    stall_seconds: float


@dataclass
class Report:
    """What has happened since the last report."""

    live: bool = False
    error: str | None = None
    shots: list[Shot] = field(default_factory=list)
    seen: int = 0
    unchanged: int = 0
    skipped: int = 0


class Backoff:
    """Pauses that double up to a few seconds, and start afresh after an attempt that lasted."""

    def __init__(self) -> None:
        self._pause = 0.0

    def after(self, lasted: float) -> float:
        doubled = 0 if lasted > _STEADY_SECONDS else 2 * self._pause
        self._pause = min(max(doubled, _SHORTEST_BACKOFF), LONGEST_BACKOFF)
        return self._pause

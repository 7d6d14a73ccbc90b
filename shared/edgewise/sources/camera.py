"""One camera's settings."""

from typing import Self
from unicodedata import category

from pydantic import Field, NonNegativeInt, PositiveInt, SecretStr, ValidationError, field_validator

from edgewise.errors import InvalidInputError
from edgewise.sources.connection import Connection
from edgewise.sources.gate import DEFAULT_RATE
from edgewise.sources.reports import CaptureSettings

#: Control codes, stray bytes and line breaks, as Unicode calls them.
_NOT_IN_A_LINE = {"Cc", "Cs", "Zl", "Zp"}
_LONGEST_NAME = 64


class Camera(Connection):
    name: str
    rate: float = Field(default=DEFAULT_RATE, gt=0, le=60)
    """The most frames a second to index."""
    ignore: tuple[tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt], ...] = ()
    """Boxes (x, y, width, height in the frame's pixels) in which a change does not count."""
    keep_full_size: bool = False
    labels: tuple[str, ...] = ()
    stall_seconds: float = Field(default=5, gt=0, le=3600)
    """How long the camera may be silent before it is connected afresh."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """A camera from the command line's NAME=URL."""
        name, _, url = text.partition("=")
        if not url or "://" in name:
            raise InvalidInputError("give a camera as NAME=URL, such as door=rtsp://192.0.2.7/stream")
        try:
            return cls(name=name, url=SecretStr(url))
        except ValidationError as error:
            raise InvalidInputError(str(error.errors()[0]["ctx"]["error"])) from None

    def capture_settings(self) -> CaptureSettings:
        return CaptureSettings(
            self.name, self.stream(), self.rate, self.ignore, self.keep_full_size, self.stall_seconds
        )

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not name.strip() or len(name) > _LONGEST_NAME or _NOT_IN_A_LINE & set(map(category, name)):
            raise ValueError(f"a camera's name is one line of 1 to {_LONGEST_NAME} characters")
        if "://" in name:
            raise ValueError("a camera's name is shown everywhere, so it cannot be a URL")
        if name == "*":
            raise ValueError("a camera cannot be named *, which stands for every source")
        return name

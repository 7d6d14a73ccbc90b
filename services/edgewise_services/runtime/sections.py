"""What the sections of the settings share."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ByteSize, ConfigDict, Field

UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
Prefix = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]


_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


def _seconds(duration: object) -> float:
    # A bare number is refused: "30" could as well mean days as seconds, and retention deletes.
    units = "s|sec|seconds?|min|minutes?|h|hours?|d|days?|w|weeks?"
    if not (parts := re.fullmatch(rf"(\d+(?:\.\d+)?) *({units})", str(duration).strip().lower())):
        raise ValueError('give a number with a unit, such as "90min", "12h" or "30d"')
    return float(parts[1]) * _UNIT_SECONDS[parts[2][0]]


def _with_unit(size: object) -> object:
    if not (isinstance(size, str) and size.strip().lower().endswith("b") and "," not in size):
        raise ValueError('give a number with a unit, such as "500MB" or "1.5TB"')
    return size.strip()


Duration = Annotated[float, BeforeValidator(_seconds), Field(gt=0)]
Size = Annotated[ByteSize, BeforeValidator(_with_unit), Field(gt=0)]


def check_pair(settings: BaseModel, first: str, second: str) -> None:
    if bool(getattr(settings, first)) != bool(getattr(settings, second)):
        raise ValueError(f"{first} and {second} go together")


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

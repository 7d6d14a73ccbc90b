"""Users' text, made safe for a terminal, a log or JSON."""

import json
import re
from datetime import datetime
from typing import Any

# Control codes, line breaks, direction overrides, and the stand-ins for a file name's stray bytes.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def as_json(value: object) -> str:
    """The library's results. ASCII only, since a file's name need not be valid Unicode."""
    return json.dumps(value, default=_plain)


def _plain(value: object) -> Any:
    return value.isoformat() if isinstance(value, datetime) else vars(value)

"""Capture times, as cameras and programs spell them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime

_FIRST_YEAR, _LAST_YEAR = 1826, 2200  # no photograph is older
# Where clocks start counting: the date of a clock that was never set.
_EPOCHS = {(1904, 1, 1), (1970, 1, 1)}
_YEAR_FIRST = re.compile(
    r"""(?=\d{8} | \d{4}\D[ \d]?\d\D) (?P<year>\d{4}) [-:/.]? \ ?(?P<month>\d\d?) [-:/.]? \ ?(?P<day>\d\d?)
    (?: [-:/_T\ ]+ (?P<hour>\d\d?) [-:.]? \ ?(?P<minute>\d\d?)
        (?: [-:.]? \ ?(?P<second>\d\d?) (?P<fraction>\.\d+)? )? \ *(?P<half>[AP]M)? )?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_YEAR_LAST = re.compile(r"(\d\d?)([-:/.])(\d\d?)\2(\d{4})", re.ASCII)
_ZONE = re.compile(r"\s*(?:(?:UTC|GMT)?([-+]\d\d:?\d\d)|Z|UTC|GMT)", re.ASCII)


def parse_time(text: object, offset: object = None) -> datetime | None:
    """The time in `text`: aware if that or `offset` states a zone. None unless it names a plausible day."""
    if not text:
        return None
    text = _with_year_first(_as_text(text))
    with suppress(ValueError, OverflowError):
        if spelled := _YEAR_FIRST.match(text):
            zone = _ZONE.match(text, spelled.end()) or _ZONE.match(_as_text(offset))
            return plausible(_in_zone(_local_time(spelled), zone))
        return plausible(parsedate_to_datetime(text))  # with the month's name, as in PNG and AVI
    return None


def plausible(time: datetime) -> datetime | None:
    is_set = _FIRST_YEAR <= time.year <= _LAST_YEAR and (time.year, time.month, time.day) not in _EPOCHS
    return time if is_set else None


def _as_text(value: object) -> str:
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    return text.strip("\0 \r\n") if isinstance(text, str) else ""


def _with_year_first(text: str) -> str:
    """A date that ends with its year is reordered only where the day can be told from the month."""
    if not (date := _YEAR_LAST.match(text)):
        return text
    first, second = int(date[1]), int(date[3])
    if date[2] == "." or first > 12 or first == second:
        return f"{date[4]}-{second}-{first}{text[date.end() :]}"
    return f"{date[4]}-{first}-{second}{text[date.end() :]}" if second > 12 else ""


def _local_time(spelled: re.Match[str]) -> datetime:
    year, month, day, hour, minute, second = (int(part or 0) for part in spelled.groups()[:6])
    if spelled["half"] and hour <= 12:
        hour = hour % 12 + 12 * (spelled["half"].upper() == "PM")
    # Some phones call the hour after midnight 24, on the right day.
    start = datetime(year, month, day, 0 if hour == 24 else hour, minute)  # noqa: DTZ001
    return start + timedelta(seconds=min(second, 59) + float(spelled["fraction"] or 0))


def _in_zone(time: datetime, zone: re.Match[str] | None) -> datetime:
    with suppress(ValueError):
        return time.replace(tzinfo=datetime.strptime(zone[1] or "Z", "%z").tzinfo) if zone else time
    return time

"""The stated limits on requests. Those on a picture's bytes and pixels are in `imaging`."""

from edgewise.errors import LimitError

MAX_MESSAGE_BYTES = 32 << 20
MAX_RESULTS = 1_000
MAX_IDS = 1_000
MAX_CONCURRENT_QUERIES = 64
MAX_CALLS = 256  # open at once on one server, streams included
MAX_HEALTH_CALLS = 32  # of each of its two methods, beside those
MAX_NAME_LENGTH = 4_096
MAX_TAG_LENGTH = 200  # an id, a source, a label or an alert's name
MAX_TEXT_LENGTH = 1_000  # of a query. The network reads less, but counting its tokens takes time
MAX_LABELS = 64
MAX_METADATA_KEYS = 64
MAX_METADATA_BYTES = 16_384  # of one item's keys and text
MAX_CONDITIONS = 64
MAX_FILTER_VALUES = 10_000
MAX_ALERTS = 100
MAX_WAIT_SECONDS = 60
MAX_ERROR_LENGTH = 1_000  # of a message in an answer, which may quote what the caller sent
MAX_COORDINATE = 1e9  # of a box in pixels, or a time in a stream in seconds
MAX_SECONDS = 9_000_000_000  # from 1970, either way: Qdrant compares times as floats


def within(what: str, amount: int, limit: int) -> int:
    if amount > limit:
        raise LimitError(f"{what} is {amount:,}, but the limit is {limit:,}")
    return amount

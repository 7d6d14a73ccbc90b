"""The checks on what a caller says about an item."""

from edgewise.errors import InvalidInputError
from edgewise.protocol import limits
from edgewise.protocol.metadata import check_metadata
from edgewise.protocol.tracks import check_sighting
from edgewise.v1.image_pb2 import Image


def check_details(image: Image) -> None:
    file, time = image.file, image.capture_time
    limits.within(
        "the name's length", max(map(len, (image.name, file.path, file.mount))), limits.MAX_NAME_LENGTH
    )
    limits.within("the number of labels", len(image.labels), limits.MAX_LABELS)
    check_metadata(image.metadata)
    if image.HasField("sighting"):
        check_sighting(image)
    longest = max(map(len, [image.id, image.slot, image.source, file.host, *image.labels]))
    limits.within("the length of its id, its source or a label", longest, limits.MAX_TAG_LENGTH)
    if not 0 <= time.nanos < 10**9 or abs(time.seconds) > limits.MAX_SECONDS:
        raise InvalidInputError("its capture time is out of range")
    if not 0 <= image.clip_seconds < limits.MAX_COORDINATE:
        raise InvalidInputError(f"{image.clip_seconds} is not a time in a clip")

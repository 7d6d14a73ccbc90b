"""Reading the pipeline's messages, and giving up on one."""

import logging
import time

from aiokafka import ConsumerRecord
from google.protobuf.message import DecodeError

from edgewise.errors import InvalidInputError
from edgewise.protocol import limits
from edgewise.runtime.metrics import STAGE_FAILURES
from edgewise.v1.image_pb2 import STATE_FAILED, Image
from edgewise.v1.pipeline_pb2 import Picture
from edgewise_services.runtime.consumer import Output
from edgewise_services.runtime.metrics import QUEUE_SECONDS
from edgewise_services.runtime.topics import Topics

log = logging.getLogger(__name__)

_REASON_LENGTH = 1_000


def received(record: ConsumerRecord, stage: str, lane: str) -> Picture:
    QUEUE_SECONDS.labels(stage, lane).observe(max(0, time.time() - record.timestamp / 1000))
    picture = _parsed(record)
    if not (picture.image.id and picture.recipe):
        raise InvalidInputError("the message is not a Picture with an id and a recipe")
    return picture


def dead_letter(topics: Topics, stage: str, record: ConsumerRecord, error: Exception) -> Output:
    """The letter is an `Image` without pixels: a replay takes those from the blob store."""
    image, reason = _parsed(record).image, f"in the {stage} stage, {error}"[:_REASON_LENGTH]
    letter = Image(
        id=image.id[: limits.MAX_TAG_LENGTH],
        name=image.name[: limits.MAX_NAME_LENGTH],
        key=image.key[: limits.MAX_TAG_LENGTH],
        version=image.version,
        step=image.step,
        state=STATE_FAILED,
        failure=reason,
    )
    origin = f"{record.topic}:{record.partition}:{record.offset}"
    STAGE_FAILURES.labels(stage).inc()
    log.warning("gave up on %s: %s", origin, reason, extra={"image_id": letter.id, "stage": stage})
    headers = {"reason": reason, "origin": origin}
    return Output(record, topics.dead, letter.id, letter.SerializeToString(), headers)


def _parsed(record: ConsumerRecord) -> Picture:
    try:
        return Picture.FromString(record.value or b"")
    except DecodeError:
        return Picture()

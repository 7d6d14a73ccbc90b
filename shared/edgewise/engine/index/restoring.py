"""Filling an empty catalogue from a blob store that outlived it."""

import logging
import uuid

from edgewise.protocol.api import in_calls
from edgewise.protocol.ids import default_source, version_at
from edgewise.store.blobs.pictures import Pictures
from edgewise.store.catalogue.database import Catalogue
from edgewise.store.migrations.format_1 import add_parts, upgraded
from edgewise.v1.image_pb2 import KIND_PICTURE, STATE_FAILED, STATE_PENDING, Image

log = logging.getLogger(__name__)


def restore(catalogue: Catalogue, pictures: Pictures) -> None:
    """Every stored picture becomes pending, which sends it through the pipeline. It is safe to repeat."""
    newest: dict[tuple[str, str], Image] = {}
    superseded = []
    for image in sorted(map(_as_pending, pictures.stored()), key=lambda image: image.version):
        if earlier := newest.pop((image.item_id, image.slot), None):
            superseded.append(earlier)
        newest[image.item_id, image.slot] = image
    if newest:
        log.warning("Restoring %s images from their stored pictures.", f"{len(newest):,}")
    for images in in_calls(list(newest.values())):
        with catalogue.writing() as tables:
            known = tables.parts.by_key([image.key for image in images])
            add_parts(tables, [image for image in images if image.key not in known], are_news=False)
    pictures.remove([image.blob for image in superseded])


def _as_pending(image: Image) -> Image:
    if not image.id:  # its blob is damaged, and all that is known of it is that blob's name
        image.id = image.item_id = image.name = image.blob
        image.key, image.kind, image.state = (
            str(uuid.uuid5(uuid.NAMESPACE_OID, image.blob)),
            KIND_PICTURE,
            STATE_FAILED,
        )
        image.source, image.version = default_source(image), version_at()
        return image
    image = image if image.key else upgraded(image)
    image.state, image.step, image.failure = STATE_PENDING, 0, ""
    image.source = image.source or default_source(image)
    return image

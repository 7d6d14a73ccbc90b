"""Going back to the originals of stored photos. Only a caller can: a server never opens a user's file."""

import os
import socket
from collections.abc import Sequence
from pathlib import Path

from edgewise.client.arguments import read_query
from edgewise.protocol.api import Api, listed
from edgewise.protocol.large_photos import lacks_detail
from edgewise.protocol.modes import mode_of
from edgewise.v1.image_pb2 import Image
from edgewise.v1.query_pb2 import Pixels, Query
from edgewise.v1.search_pb2 import GetImageRequest, ListImagesRequest


def unchanged_file(image: Image) -> Path | None:
    """The file that a still picture came from, if it is on this machine and is as it was."""
    path = Path(os.fsdecode(image.file.path))
    if not image.file.path or image.file.host not in ("", socket.gethostname()):
        return None
    try:
        status = path.stat()
    except OSError:
        return None
    return path if (status.st_size, status.st_mtime_ns) == (image.file.size, image.file.modified_ns) else None


def cut_from_file(query: Query, api: Api) -> None:
    """Where `query` is a box on a stored photo whose file is at hand, give it those pixels in their place."""
    if not (query.image_id and query.HasField("box")):
        return
    image = api.search.get_image(GetImageRequest(id=query.image_id)).image
    if image.slot or image.page or image.HasField("clip_seconds") or not (path := unchanged_file(image)):
        return
    box = query.box
    rgb = read_query(path, mode_of(query) == "sketch", (box.x, box.y, box.width, box.height))
    query.ClearField("box")
    query.pixels.CopyFrom(Pixels(width=rgb.shape[1], height=rgb.shape[0], rgb=rgb.tobytes()))


def lacking_detail(api: Api) -> tuple[Sequence[str], Sequence[Path]]:
    """Of the photos that lack detail: the ids of those whose original is stored, and the others' files."""
    lacking = list(filter(lacks_detail, listed(api.search.list_images, ListImagesRequest())))
    files = (unchanged_file(image) for image in lacking if not image.has_original)
    return [image.id for image in lacking if image.has_original], list(filter(None, files))

"""Which pictures have detail. A client knows it too, so that it can send the files of those that lack it."""

from edgewise.v1.image_pb2 import KIND_PICTURE, Image

#: Up to this many pixels long, a picture's working image has half of its resolution, as detail would.
MAX_SIDE_WITHOUT_DETAIL = 1280


def deserves_detail(image: Image) -> bool:
    """A still picture, of any size: frames and crops come too fast for it."""
    return image.kind == KIND_PICTURE and not (image.live or image.HasField("clip_seconds"))


def lacks_detail(image: Image) -> bool:
    """Whether it is a large photo that was stored before Edgewise looked for detail."""
    is_large = max(image.width, image.height) > MAX_SIDE_WITHOUT_DETAIL
    return is_large and deserves_detail(image) and not image.HasField("has_detail")

"""How a part's blobs are named and packed. Their names are never reused, so no write disturbs another."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from google.protobuf.message import DecodeError

from edgewise.errors import NotFoundError
from edgewise.store.blobs.interface import Blobs
from edgewise.v1.features_pb2 import Features
from edgewise.v1.image_pb2 import Image
from edgewise.v1.pipeline_pb2 import Picture

#: Every blob that a part may have: its working image with its details as they were accepted, the bytes that
#: were uploaded, its details once they have changed, and a large photo's fine keypoints.
_ENDINGS = ("working", "original", "details", "keypoints")
FOLDERS = tuple(f"{number:02x}" for number in range(256))


class Pictures:
    def __init__(self, blobs: Blobs) -> None:
        self.blobs = blobs

    def put(self, image: Image, jpeg: bytes, original: bytes | None) -> None:
        """The working image goes last, since a restore takes it as proof of the rest."""
        if original is not None:
            self.blobs.put(_key(image.blob, "original"), original)
        self.blobs.put(_key(image.blob, "working"), Picture(image=image, jpeg=jpeg).SerializeToString())

    def put_keypoints(self, image: Image, detail: Features) -> None:
        self.blobs.put(_key(image.blob, "keypoints"), detail.SerializeToString())

    def put_details(self, images: Iterable[Image]) -> None:
        """Keeps a backup of the blobs alone as complete as the catalogue."""
        self.blobs.put_copies({_key(image.blob, "details"): image.SerializeToString() for image in images})

    def working(self, image: Image) -> bytes:
        """Raises NotFoundError for one that is missing or damaged."""
        if not image.blob:
            raise NotFoundError(f"the image {image.id} has no picture, because {image.failure}")
        return self._picture(image.blob).jpeg

    def keypoints(self, image: Image) -> Features | None:
        """A large photo's detail. Where that is lost, the picture is still worth having."""
        with suppress(NotFoundError, DecodeError):
            if image.has_detail:
                return Features.FromString(self.blobs.get(_key(image.blob, "keypoints")))
        return None

    def original(self, image: Image) -> bytes:
        return self.blobs.get(_key(image.blob, "original"))

    def remove(self, blobs: Sequence[str]) -> None:
        self.blobs.remove([_key(blob, ending) for blob in blobs for ending in _ENDINGS])

    def stored(self) -> Iterator[Image]:
        """Every stored part with its latest details. One that is damaged has only its blob and a failure."""
        for folder in FOLDERS:
            keys = set(self.blobs.keys(folder))
            for blob, _, ending in (key.partition("/")[2].rpartition(".") for key in sorted(keys)):
                if ending == "working":
                    yield self._details(blob, amended=_key(blob, "details") in keys)

    def _details(self, blob: str, amended: bool) -> Image:
        if amended:
            with suppress(NotFoundError, DecodeError):
                if (image := Image.FromString(self.blobs.get(_key(blob, "details")))).blob == blob:
                    return image
        try:
            image = self._picture(blob).image
        except NotFoundError as error:
            image = Image(failure=str(error))
        image.blob = blob
        return image

    def _picture(self, blob: str) -> Picture:
        key = _key(blob, "working")
        with suppress(DecodeError):
            if (picture := Picture.FromString(self.blobs.get(key))).jpeg:
                return picture
        raise NotFoundError(f"the blob {key} is damaged")


def _key(blob: str, ending: str) -> str:
    return f"{blob[:2]}/{blob}.{ending}"

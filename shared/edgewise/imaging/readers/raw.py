"""Cameras' RAW files, through LibRaw."""

import io
from contextlib import suppress

import cv2
import numpy as np
import rawpy
from PIL import Image

from edgewise.imaging.readers.base import CAPTURED, ORIENTATION, PEAK_BYTES, ArrayFile
from edgewise.imaging.readers.jpeg import JpegFile
from edgewise.vision.arrays import Array

_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)
_SHAPE_TOLERANCE = 0.03  # a preview leaves out the sensor's margin; one that differs more is a crop
_BYTES_PER_PIXEL, _BYTES_PER_PIXEL_AT_HALF_SIZE = 20, 10
_SRGB_CURVE = 2.4, 12.92


class RawFile(ArrayFile):
    """The camera's own preview where that is large enough, since it is quick and is what the user saw."""

    format = "RAW"

    def read_header(self) -> tuple[int, int, int]:
        data = self.content()
        self._raw = rawpy.RawPy()
        self._raw.open_buffer(io.BytesIO(data))
        sizes = self._sizes = self._raw.sizes
        self.info[ORIENTATION] = _ORIENTATION_OF_FLIP[sizes.flip % 8]
        self.info[CAPTURED] = self._raw.other.timestamp
        if data[2:4] in (b"*\0", b"\0*"):
            self.info["exif"] = data  # EXIF is itself a TIFF
        return sizes.width, sizes.height, _BYTES_PER_PIXEL

    def draft(
        self, mode: str | None, size: tuple[int, int] | None
    ) -> tuple[str, tuple[int, int, float, float]] | None:
        if size is None or size[0] >= self.width:
            return None
        scale, pixels = size[0] / self.width, self.width * self.height
        self._size = size[0], max(1, round(self.height * scale))
        if self._is_half_enough():
            self.info[PEAK_BYTES] -= pixels * (_BYTES_PER_PIXEL - _BYTES_PER_PIXEL_AT_HALF_SIZE)
        return self.mode, (0, 0, size[0], self._sizes.height * scale)

    def read_pixels(self) -> Array:
        with self._raw as raw:
            preview = self._preview()
            if preview and preview.width >= self.width:
                rgb = np.asarray(preview.convert("RGB"))
            else:
                try:
                    is_small = self._is_half_enough()
                    rgb = raw.postprocess(
                        use_camera_wb=True, gamma=_SRGB_CURVE, half_size=is_small, user_flip=0
                    )
                except rawpy.LibRawError:  # a coding newer than LibRaw
                    if not preview:
                        raise
                    rgb = np.asarray(preview.convert("RGB"))
        return cv2.resize(rgb, self.size, interpolation=cv2.INTER_AREA)

    def _is_half_enough(self) -> bool:
        return 2 * self.width <= self._sizes.width

    def _preview(self) -> Image.Image | None:
        with suppress(rawpy.LibRawError, OSError, SyntaxError):
            data = self._raw.extract_thumb().data
            preview = JpegFile(io.BytesIO(data)) if isinstance(data, bytes) else Image.fromarray(data)
            shape = preview.width * self._sizes.height / (preview.height * self._sizes.width)
            if abs(shape - 1) <= _SHAPE_TOLERANCE and preview.width <= 2 * self._sizes.width:
                preview.draft(None, self.size)
                preview.load()
                return preview
        return None

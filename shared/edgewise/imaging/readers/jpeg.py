"""JPEG files, also those that lack their last bytes."""

import numpy as np
from PIL import JpegImagePlugin

from edgewise.imaging.readers.base import PEAK_BYTES

_END_MARKER = b"\xff\xd9"
_MOST_MISSING = 1 / 8  # of the rows, beside the last row of blocks
_BLOCK_ROWS = 16
_GREY_FILL = 127, 128


class JpegFile(JpegImagePlugin.JpegImageFile):
    _ended_early = False

    def _open(self) -> None:
        super()._open()
        self._full_height = self.height
        # A progressive JPEG keeps every coefficient, however small it is decoded.
        coefficient_bytes = 2 * self.layers if self.info.get("progressive") else 0
        self.info[PEAK_BYTES] = (4 + coefficient_bytes) * self.width * self.height

    def draft(
        self, mode: str | None, size: tuple[int, int] | None
    ) -> tuple[str, tuple[int, int, float, float]] | None:
        pixels, drafted = self.width * self.height, super().draft(mode, size)
        self.info[PEAK_BYTES] -= 4 * (pixels - self.width * self.height)
        return drafted

    def load_read(self, read_bytes: int) -> bytes:
        """Where the data runs out, end the picture as viewers do. The decoder paints the rest grey."""
        if (data := super().load_read(read_bytes)) or self._ended_early:
            return data
        self._ended_early = True
        return _END_MARKER

    def load_end(self) -> None:
        if self._ended_early:
            missing = _MOST_MISSING + _BLOCK_ROWS / self._full_height
            top = int(self.height * (1 - min(missing, 0.5)))
            self.tile = []  # or cropping would load again
            row = np.asarray(self.crop((0, top, self.width, top + 1)))
            if np.isin(row, _GREY_FILL).all():
                raise OSError("much of the picture is missing")

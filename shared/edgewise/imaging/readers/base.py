"""What the readers share."""

from typing import IO, Any

from PIL import Image, ImageFile

from edgewise.vision.arrays import Array

# Keys that a reader may set in an image's `info`. As tuples, they cannot be set by a text in the file.
ORIENTATION = 0, 1  # goes before EXIF's
CODED_COLOUR = 0, 2  # the transfer curve and the primaries, as `hdr.to_sdr` takes them
PEAK_BYTES = 0, 3  # the memory that decoding takes
CAPTURED = 0, 4  # a time to fall back on


class ArrayFile(ImageFile.ImageFile):
    """A picture that another library decodes to an array. Opening it reads only the header."""

    file: IO[bytes]

    def read_header(self) -> tuple[int, int, int]:
        """The width, the height, and the peak memory of decoding for each pixel."""
        raise NotImplementedError

    def read_pixels(self) -> Array:
        """8-bit grey or RGB, with or without alpha."""
        raise NotImplementedError

    def content(self, count: int = -1) -> bytes:
        self.file.seek(0)
        return self.file.read(count)

    def _open(self) -> None:
        assert self.fp
        self.file = self.fp
        width, height, bytes_per_pixel = self.read_header()
        self._size, self._mode = (width, height), "RGB"
        self.info[PEAK_BYTES] = width * height * bytes_per_pixel

    def load(self) -> Any:
        if self._im is None:
            pixels = self.read_pixels()
            image = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
            self.im, self._mode, self._size = image.im, image.mode, image.size
        return Image.Image.load(self)

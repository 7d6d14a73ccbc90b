"""Files as cameras, scanners and editors write them."""

import io
import struct

import numpy as np
import tifffile

from tests.hdr import linear

XYZ_TO_SRGB = [3241, -1537, -499, -969, 1876, 42, 56, -204, 1057]


def tiff(*pages, **options):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for page in pages:
            writer.write(page, **{"photometric": "rgb" if page.ndim == 3 else "minisblack"} | options)
    return file.getvalue()


def dng(rgb, preview, orientation=1):
    """A Bayer mosaic of `rgb` behind a JPEG `preview`, taken on 2019-03-04."""
    light = linear(rgb) * 65535
    mosaic = light[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = light[::2, ::2, 0], light[1::2, 1::2, 2]
    camera = [
        (274, "H", 1, orientation),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "Test"),
        (50721, "2i", 9, [part for value in XYZ_TO_SRGB for part in (value, 1000)]),
        (50728, "2I", 3, [1] * 6),
    ]
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        jpeg = {"compression": "jpeg", "rowsperstrip": len(preview), "datetime": "2019:03:04 05:06:07"}
        writer.write(preview, photometric="rgb", subfiletype=1, subifds=1, extratags=camera, **jpeg)
        pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
        writer.write(mosaic.astype(np.uint16), photometric="cfa", extratags=pattern)
    return file.getvalue()


def psd(samples):
    height, width, channels = samples.shape
    header = struct.pack(">4sH6xHIIHH14x", b"8BPS", 1, channels, height, width, 8 * samples.itemsize, 3)
    return header + samples.transpose(2, 0, 1).astype(samples.dtype.newbyteorder(">")).tobytes()


def box(kind, content):
    return struct.pack(">I4s", 8 + len(content), kind) + content

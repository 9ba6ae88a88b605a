"""Picture files for tests, and what Pillow makes of them."""

import io
import struct
import zlib

import numpy as np
from PIL import Image, ImageOps

PNG_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
# Interlacing's seven passes: left, top, and the steps across and down.
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7 += [(0, 1, 1, 2)]


def noise(width, height, mode="RGB"):
    size = width * height * Image.getmodebands(mode)
    return Image.frombytes(mode, (width, height), np.random.default_rng(size).bytes(size))


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def chunk(name, body=b""):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def png_header(width, height, depth=8, colour_type=2, interlaced=False):
    fields = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlaced)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", fields)


def png(samples, depth=8, colour_type=2, interlaced=False, before=b"", after=b""):
    """From [height, width, channels], with chunks around the pixels. Pillow writes few kinds."""
    rows = b""
    for left, top, across, down in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        for row in samples[top::down, left::across]:
            bits = row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
            rows += b"\0" + np.packbits(bits).tobytes() if row.size else b""
    head = png_header(samples.shape[1], samples.shape[0], depth, colour_type, interlaced)
    return head + before + chunk(b"IDAT", zlib.compress(rows)) + after + chunk(b"IEND")


def exif(orientation, order="<", kind="H"):
    """A TIFF directory with an entry before the orientation's."""
    head = (b"II" if order == "<" else b"MM") + struct.pack(order + "HIH", 42, 8, 2)
    maker = struct.pack(order + "HHI4s", 0x10F, 2, 4, b"abc")
    entry = struct.pack(order + "HHI" + kind, 0x112, {"H": 3, "I": 4}[kind], 1, orientation)
    return head + maker + entry.ljust(12, b"\0") + bytes(4)


def opened(content, mode="RGB"):
    """As Transformers' load_image opens a file."""
    return ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGB").convert(mode)


def planes(image):
    return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1).astype(np.float32)

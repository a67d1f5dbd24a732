"""Decode DICOM pixel data, with imagecodecs registered as a pydicom decoding plugin."""

from collections.abc import Iterator
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

from app.imaging.errors import ImageError
from app.imaging.volume import storable

PLUGIN = "imagecodecs"
# pydicom's plugin interface asks for this name, and for `is_available`.
DECODER_DEPENDENCIES = dict.fromkeys(
    (
        uid.JPEGBaseline8Bit,
        uid.JPEGExtended12Bit,
        uid.JPEGLossless,
        uid.JPEGLosslessSV1,
        *uid.JPEGLSTransferSyntaxes,
        uid.JPEG2000Lossless,
        uid.JPEG2000,
        uid.HTJ2KLossless,
        uid.HTJ2KLosslessRPCL,
        uid.HTJ2K,
        uid.RLELossless,
    ),
    (PLUGIN,),
)
END_OF_IMAGE = b"\xff\xd9"


def is_available(syntax: str) -> bool:
    return syntax in DECODER_DEPENDENCIES


def decode_frame(stream: bytes, runner: DecodeRunner) -> bytearray:
    """One frame's words, at the width that the header gives. pydicom then mends their sign."""
    syntax, width = runner.transfer_syntax, runner.bits_allocated // 8
    # Decoding into a buffer of the header's size refuses a stream that claims to be larger.
    out: Any = bytearray(runner.rows * runner.columns * width)
    if syntax == uid.RLELossless:
        return bytearray(imagecodecs.dicomrle_decode(stream, f"<u{width}", out=out))
    if END_OF_IMAGE not in stream[-16:] and not stream.rstrip(b"\0\xff").endswith(END_OF_IMAGE):
        # libjpeg would fill what is missing with grey, and say nothing.
        raise ValueError("The stream is cut short.")
    if syntax in uid.JPEG2000TransferSyntaxes:
        pixels = imagecodecs.jpeg2k_decode(stream, out=out)
    elif syntax in uid.JPEGLSTransferSyntaxes:
        pixels = imagecodecs.jpegls_decode(stream, out=out)
    else:
        pixels = imagecodecs.jpeg8_decode(stream, out=out)
    if pixels.shape != (runner.rows, runner.columns):
        raise ValueError("The stream and its header disagree on the size.")
    return bytearray(pixels.astype(f"<{pixels.dtype.kind}{width}", copy=False))


for _syntax in DECODER_DEPENDENCIES:
    get_decoder(_syntax).add_plugin(PLUGIN, (__name__, "decode_frame"))


def decode_frames(dataset: Dataset) -> Iterator[NDArray[Any]]:
    """Each frame (rows, columns) of a grey image, before rescaling."""
    syntax = dataset.file_meta.TransferSyntaxUID
    compressed = is_available(syntax)
    if not compressed and syntax not in uid.UncompressedTransferSyntaxes:
        named = f"{syntax.name} ({syntax})" if syntax.is_transfer_syntax else "of a private kind"
        raise ImageError(
            f"The transfer syntax {named} is not supported. Export the series uncompressed, or "
            "as JPEG lossless, JPEG-LS or JPEG 2000."
        )
    try:
        frames = get_decoder(syntax).iter_array(
            dataset, raw=True, decoding_plugin=PLUGIN if compressed else ""
        )
        for pixels, _ in frames:
            stored = storable(pixels)
            if stored.itemsize > 2 and not np.array_equal(stored, pixels):
                raise ImageError("The pixel values need over 24 bits. Export them with 16.")
            yield stored
    except ImageError:
        raise
    except Exception as error:  # Damaged input makes the decoders raise errors of every kind.
        raise ImageError("The pixel data is damaged or cut short. Copy the file again.") from error

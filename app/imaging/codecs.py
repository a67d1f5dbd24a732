"""Decode DICOM pixel data, with imagecodecs registered as a pydicom decoding plugin."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.pixels import apply_modality_lut, get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

from app.imaging.errors import ImageError
from app.imaging.headers import whole_number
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
FIRST_FRAGMENT = b"\xfe\xff\x00\xe0"


def is_available(syntax: str) -> bool:
    return syntax in DECODER_DEPENDENCIES


def decode_frame(stream: bytes, runner: DecodeRunner) -> bytearray:
    """One frame's words, at the width that the header gives. pydicom then mends their sign."""
    syntax, width = runner.transfer_syntax, runner.bits_allocated // 8
    # Decoding into a buffer of the header's size refuses a stream that claims to be larger.
    out: Any = bytearray(runner.rows * runner.columns * width)
    if syntax == uid.RLELossless:
        return bytearray(imagecodecs.dicomrle_decode(stream, f"<u{width}", out=out))
    if stream.rfind(END_OF_IMAGE) < 0:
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


@dataclass(frozen=True)
class Words:
    """How a file packs each pixel."""

    allocated: int
    stored: int
    high_bit: int
    signed: bool

    @classmethod
    def read(cls, dataset: Dataset) -> Self:
        allocated = whole_number(dataset, "BitsAllocated")
        if allocated not in (8, 16, 32):
            raise ImageError("Bits Allocated is not 8, 16 or 32. Export the series with 16.")
        stored = min(whole_number(dataset, "BitsStored") or allocated, allocated)
        high_bit = whole_number(dataset, "HighBit") or 0
        signed = bool(whole_number(dataset, "PixelRepresentation"))
        return cls(allocated, stored, high_bit if high_bit < allocated else 0, signed)

    def unpack(self, words: NDArray[Any]) -> NDArray[Any]:
        """The stored bits alone. Those above them may hold an overlay, or anything."""
        if not (spare := self.allocated - self.stored):
            return words
        below = self.high_bit + 1 - self.stored
        plain = words << spare
        plain >>= spare
        # Some writers always name the word's top bit, although their values lie at its bottom.
        if below <= 0 or ((plain == words).all() and (words % 2**below).any()):
            return plain
        return (words << (spare - below)) >> spare

    def value(self, word: int) -> int | None:
        """A pixel value that a header gives, with either sign: 63536 stands for -2000."""
        word = (word + 2**15) % 2**16 - 2**15
        if self.stored < 16 and not -(2 ** (self.stored - 1)) <= word < 2**self.stored:
            return None
        span = 2 ** min(self.stored, 16)
        return (word + span // 2) % span - span // 2 if self.signed else word % span


def decode_frames(dataset: Dataset, words: Words, shape: tuple[int, ...]) -> Iterator[NDArray[Any]]:
    """Each frame of a grey image of `shape` (frames, rows, columns), before rescaling."""
    syntax = uid.UID(dataset.file_meta.TransferSyntaxUID)
    data = _pixel_data(dataset, syntax, words.allocated // 8 * shape[0] * shape[1] * shape[2])
    try:
        # The decoder is told only what it needs, since it refuses an odd value in any field.
        frames = get_decoder(syntax).iter_array(
            data,
            raw=True,
            decoding_plugin=PLUGIN if is_available(syntax) else "",
            number_of_frames=shape[0],
            rows=shape[1],
            columns=shape[2],
            samples_per_pixel=1,
            photometric_interpretation="MONOCHROME2",
            bits_allocated=words.allocated,
            bits_stored=words.stored,
            pixel_representation=int(words.signed),
            pixel_keyword="PixelData",
            pixel_vr=dataset.get_item("PixelData").VR or "OW",
            correct_unused_bits=False,
        )
        for packed, _ in frames:
            pixels = words.unpack(packed)
            if "ModalityLUTSequence" in dataset:
                pixels = apply_modality_lut(pixels, dataset)
            stored = storable(pixels)
            if stored.itemsize > 2 and not np.array_equal(stored, pixels):
                raise ImageError("The pixel values need over 24 bits. Export them with 16.")
            yield stored
    except ImageError:
        raise
    except Exception as error:  # Damaged input makes the decoders raise errors of every kind.
        raise ImageError(
            f"The pixel data is damaged, or is not the {shape[1]} × {shape[2]} image in "
            f"{syntax.name} that its header declares. Export the file again."
        ) from error


def _pixel_data(dataset: Dataset, syntax: uid.UID, size: int) -> bytes:
    compressed = is_available(syntax)
    if not compressed and syntax not in uid.UncompressedTransferSyntaxes:
        named = f"{syntax.name} ({syntax})" if syntax.is_transfer_syntax else "of a private kind"
        raise ImageError(
            f"The transfer syntax {named} is not supported. Export the series uncompressed, or "
            "as JPEG lossless, JPEG-LS or JPEG 2000."
        )
    if not (data := getattr(dataset.get_item("PixelData"), "value", None)):
        raise ImageError(
            "The file has no pixel data: it is a header alone, or was cut short. Export it with "
            "its image."
        )
    if compressed != data.startswith(FIRST_FRAGMENT) and (compressed or len(data) != size):
        raise ImageError(
            f"The header's transfer syntax, {syntax.name}, is wrong: the pixel data is "
            f"{'not ' if compressed else ''}compressed. Export the series again."
        )
    if not compressed and len(data) < size:
        raise ImageError(
            f"The pixel data is cut short: it has {len(data):,} of the {size:,} bytes that the "
            "header declares. Copy the file again."
        )
    return data

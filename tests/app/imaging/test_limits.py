"""Input past each stated limit is refused by a process with far too little memory to hold it."""

import gzip
import json
import os
import struct
import subprocess
import sys
import zipfile
import zlib

import imagecodecs
import nibabel
import numpy as np
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate

from app.core.installation import current
from app.imaging import limits
from tests.conftest import ROOT
from tests.dicom_files import series_datasets, small_volume, write_series


def slice_with(name, **fields):
    return series_datasets(small_volume(), AccessionNumber=name, **fields)[0]


def zip_that_claims(path, size):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.dcm", b"")
        archive.filelist[0].file_size = size


def zip_of_many(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.dcm", b"")
        archive.filelist *= limits.MAX_ARCHIVE_FILES + 1


def nested_zip(path):
    path.write_bytes(b"")
    for _ in range(limits.MAX_ARCHIVE_DEPTH + 1):
        inner = path.read_bytes()
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("inner.zip", inner)


def sparse_file(path):
    slice_with(path.name).save_as(path, enforce_file_format=True)
    os.truncate(path, limits.MAX_FILE_BYTES + 1)


def deflated_file(path):
    dataset = slice_with(path.name)
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(path, enforce_file_format=True)
    data = path.read_bytes()
    deflater = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    mebibyte = deflater.compress(bytes(2**20)) + deflater.flush(zlib.Z_FULL_FLUSH)
    meta = data[: 144 + int.from_bytes(data[140:144], "little")]
    path.write_bytes(meta + mebibyte * 4096 + deflater.flush())


def stream_larger_than_its_header(path):
    stream = bytearray(imagecodecs.jpeg8_encode(np.zeros((16, 16), np.uint8)))
    struct.pack_into(">HH", stream, stream.index(b"\xff\xc0") + 5, 60_000, 60_000)
    dataset = slice_with(path.name)
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    dataset.PixelData = encapsulate([bytes(stream)])
    dataset.save_as(path, enforce_file_format=True)


def declaring(**fields):
    return lambda path: slice_with(path.name, **fields).save_as(path, enforce_file_format=True)


def large_nifti(path):
    image = nibabel.Nifti1Image(np.zeros((2, 2, 2), np.int16), np.eye(4))
    image.header.set_data_shape((2048, 2048, 2048))
    path.write_bytes(gzip.compress(image.header.binaryblock + bytes(2**20)))


PAST_A_LIMIT = {
    "ratio.zip": (lambda path: zip_that_claims(path, limits.GIB), "oversized"),
    "size.zip": (lambda path: zip_that_claims(path, limits.MAX_ARCHIVE_BYTES + 1), "oversized"),
    "many.zip": (zip_of_many, "over 500,000 files"),
    "nested.zip": (nested_zip, "nested over 3 deep"),
    "large.dcm": (sparse_file, "over 2 GiB"),
    "deflated.dcm": (deflated_file, "inflates to over 512 MiB"),
    "stream.dcm": (stream_larger_than_its_header, "pixel data is damaged"),
    "wide.dcm": (declaring(Rows=60_000, Columns=60_000), "past the limit"),
    "long.dcm": (declaring(NumberOfFrames=10**8), "past the limit"),
    "large.nii.gz": (large_nifti, "past the limit"),
}


@pytest.mark.parametrize("database", ["sqlite"])
def test_each_is_refused_by_name_and_a_sound_study_beside_them_comes_in(app, world, tmp_path):
    export = tmp_path / "export"
    write_series(export / "sound", small_volume())
    for name, (write, _) in PAST_A_LIMIT.items():
        (export / name).mkdir()
        write(export / name / name)
    settings = {name: value for name, value in os.environ.items() if "RADQUORUM" not in name}
    settings |= {"RADQUORUM_HOME": str(current().config.home)}
    command = [sys.executable, "-m", "tests.capped", "import", "head", export, "--json"]
    done = subprocess.run(command, cwd=ROOT, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert summary["statuses"] == {"ready": 1}
    for name, (_, cause) in PAST_A_LIMIT.items():
        said = [notice["message"] for notice in summary["notices"] if name in notice["name"]]
        assert cause in " ".join(said), name

import gzip
import io
import tracemalloc

import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK
from scipy.spatial.transform import Rotation

from radquorum.voxels.contents import VoxelFileError
from radquorum.voxels.reader import read_path, read_voxels, stem_of

FORMATS = ["nii", "nii.gz", "nrrd", "nhdr", "mha", "mhd"]


def image_of(dtype="int16", shape=(4, 5, 6), vector=False):
    values = np.random.default_rng(0).integers(0, 120, shape).astype(dtype)
    image = SimpleITK.GetImageFromArray(values, isVector=vector)
    image.SetSpacing((0.5, 0.7, 3))
    image.SetOrigin((11, -20, 33))
    image.SetDirection(Rotation.from_euler("xyz", (0.3, -0.5, 2)).as_matrix().ravel().tolist())
    return image, values


@pytest.mark.parametrize("ending", FORMATS)
@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int64", "float32"])
def test_what_simpleitk_writes_is_read_in_its_place(ending, compressed, dtype, tmp_path):
    image, values = image_of(dtype)
    SimpleITK.WriteImage(image, tmp_path / f"a b.{ending}", compressed)
    voxels = read_path(tmp_path / f"a b.{ending}")
    np.testing.assert_array_equal(voxels.layers, values.T[None], strict=True)
    assert voxels.oriented
    assert not voxels.contradictory
    expected = image.TransformIndexToPhysicalPoint((5, 2, 3))
    assert (voxels.affine @ (5, 2, 3, 1))[:3] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("ending", ["nii", "nrrd", "mha"])
def test_channels_are_layers_and_a_flat_image_is_one_slice(ending, tmp_path):
    image, values = image_of(shape=(4, 5, 6, 2), vector=True)
    SimpleITK.WriteImage(image, path := tmp_path / f"a.{ending}")
    np.testing.assert_array_equal(read_path(path).layers, values.T)
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(values[0, ..., 0]), path)
    np.testing.assert_array_equal(read_path(path).layers, values[:1, ..., :1].T)


@pytest.mark.parametrize("encoding", ["raw", "ascii", "gzip", "bzip2"])
def test_nrrd_in_any_encoding_space_and_byte_order(encoding, tmp_path):
    values = np.arange(24, dtype=">i2").reshape(2, 3, 4)
    header = {"encoding": encoding, "space": "RAS", "space directions": np.diag([1.0, 2, 3])}
    nrrd.write(str(tmp_path / "a.nrrd"), values, header | {"space origin": [4, 5, 6]})
    data = (tmp_path / "a.nrrd").read_bytes().replace(b"type:", "Name:=Hématome\ntype:".encode(), 1)
    voxels = read_voxels(io.BytesIO(data))
    np.testing.assert_array_equal(voxels.layers[0], values)
    assert voxels.affine @ (1, 1, 1, 1) == pytest.approx((-5, -7, 9, 1))
    assert voxels.fields["Name"] == "Hématome"


def test_a_file_that_does_not_say_how_it_lies_or_says_two_things_is_marked(tmp_path):
    nrrd.write(str(tmp_path / "a.nrrd"), np.ones((2, 3, 4)), {"spacings": [1, 2, 3]})
    assert not read_path(tmp_path / "a.nrrd").oriented
    image = nibabel.Nifti2Image(np.ones((2, 3, 4)), np.eye(4))
    for signs, expected in (([1, 1, 1], False), ([-1, 1, 1], True), ([-1, -1, 1], True)):
        image.set_qform(np.diag([*signs, 1]), 1)
        assert read_voxels(io.BytesIO(image.to_bytes())).contradictory == expected


def declaring(side):
    header = nibabel.Nifti1Header()
    header.set_data_dtype("int16")
    header.set_data_shape((side,) * 3)
    sizes = f"{side} {side} {side}"
    return [
        gzip.compress(header.binaryblock + bytes(4)),
        f"NRRD0004\ntype: short\ndimension: 3\nsizes: {sizes}\nencoding: raw\n\n".encode(),
        f"NDims = 3\nDimSize = {sizes}\nElementType = MET_SHORT\nElementDataFile = LOCAL".encode(),
    ]


@pytest.mark.parametrize(("side", "cause"), [(1024, "cut short"), (30000, "past the limit")])
def test_a_declared_size_takes_no_memory(side, cause):
    for data in declaring(side):
        tracemalloc.start()
        with pytest.raises(VoxelFileError, match=cause):
            read_voxels(io.BytesIO(data))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2**25


def test_a_header_reaches_only_a_file_beside_it(tmp_path):
    SimpleITK.WriteImage(image_of()[0], path := tmp_path / "a.mhd")
    with pytest.raises(VoxelFileError, match="separate file"):
        read_voxels(io.BytesIO(path.read_bytes()))
    for name, cause in ((tmp_path / "a.raw", "another folder"), ("b.raw", "not beside it")):
        (tmp_path / "b.mhd").write_text(path.read_text().replace("a.raw", str(name)))
        with pytest.raises(VoxelFileError, match=cause):
            read_path(tmp_path / "b.mhd")


@pytest.mark.parametrize("ending", ["nii.gz", "nii", "nrrd", "mha"])
def test_damage_is_read_or_refused_and_a_cut_is_always_refused(ending, tmp_path):
    SimpleITK.WriteImage(image_of()[0], path := tmp_path / f"a.{ending}", True)
    data, rng = path.read_bytes(), np.random.default_rng(1)
    for end in range(0, len(data), 7):
        with pytest.raises(VoxelFileError):
            read_voxels(io.BytesIO(data[:end]))
    for at in rng.integers(0, len(data), 300):
        try:
            voxels = read_voxels(io.BytesIO(data[:at] + rng.bytes(1) + data[at + 1 :]))
        except VoxelFileError:
            continue
        assert voxels.layers.ndim == 4


def test_a_name_loses_its_whole_ending():
    names = "a.b.nii.gz", "a.b.seg.nrrd", "a.b.MHA", "a.csv"
    assert list(map(stem_of, names)) == ["a.b", "a.b", "a.b", None]

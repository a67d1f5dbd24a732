"""Mask files as other programs write them."""

import nibabel
import nrrd
import numpy as np
import SimpleITK


def itk_image(voxels, geometry, corner=(0, 0, 0)):
    """(slices, rows, columns) at `corner` of a regular `geometry`."""
    image = SimpleITK.GetImageFromArray(voxels.astype("u1") if voxels.dtype == bool else voxels)
    steps = geometry.affine[:3, :3]
    image.SetSpacing(np.linalg.norm(steps, axis=0).tolist())
    image.SetDirection((steps / image.GetSpacing()).ravel().tolist())
    image.SetOrigin(geometry.to_patient(corner).tolist())
    return image


def write_slicer(path, geometry, layers, segments, corner=(0, 0, 0)):
    """`layers` are label maps (slices, rows, columns), and `segments` (name, layer, value)."""
    header = {
        "space": "left-posterior-superior",
        "space directions": geometry.affine[:3, :3].T,
        "space origin": geometry.to_patient(corner),
    }
    values = np.stack([layer.T for layer in layers]).astype("u1")
    if len(layers) > 1:
        header["space directions"] = np.vstack([[np.nan] * 3, header["space directions"]])
        header["kinds"] = ["list", "domain", "domain", "domain"]
    for at, (name, layer, value) in enumerate(segments):
        fields = {"ID": f"Segment_{at + 1}", "Name": name, "Layer": layer, "LabelValue": value}
        header |= {f"Segment{at}_{key}": str(v) for key, v in fields.items() if v is not None}
    nrrd.write(str(path), values if len(layers) > 1 else values[0], header)
    return path


def write_scaled(path, labels, geometry, dtype="int16"):
    """Floats saved into an integer type, for which nibabel chooses a slope."""
    affine = np.diag([-1, -1, 1, 1]) @ geometry.affine
    image = nibabel.Nifti1Image(labels.T.astype(float), affine)
    image.set_data_dtype(dtype)
    image.to_filename(path)
    return path

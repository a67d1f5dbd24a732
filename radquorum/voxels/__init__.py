"""NIfTI, NRRD and MetaImage files as an array and an affine. Start with `reader.read_voxels`."""

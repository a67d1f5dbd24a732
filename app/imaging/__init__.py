"""DICOM, NIfTI, geometry and the stored form of a series. No Flask and no database."""

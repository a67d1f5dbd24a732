"""Predicted against true lesions: `files.read_scans`, then `analysis.analyse_lesions`."""

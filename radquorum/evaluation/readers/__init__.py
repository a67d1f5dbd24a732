"""Multi-reader, multi-case studies: `ratings.read_ratings`, then `analysis.analyse_readers`."""

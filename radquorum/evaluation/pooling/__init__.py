"""Meta-analysis of 2×2 tables: `studies.read_studies`, then `analysis.pool_studies`."""

"""A model against the truth: `inputs.read_inputs`, then `analysis.analyse_model`."""

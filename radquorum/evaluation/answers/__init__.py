"""A model's sides, choices, grades and numbers against the true ones."""

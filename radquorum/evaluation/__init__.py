"""Truth and scores to figures: `model`, `readers`, `lesions` and `pooling`."""

"""Training networks on an exported release (`training.train`), and running them (`predicting`).

`options`, `folder`, `progress` and `commands` import without PyTorch.
"""

"""Each module is one benchmark: run it with `python -m benchmarks.NAME`."""

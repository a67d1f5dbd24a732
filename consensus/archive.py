"""A model's parameters as a NumPy archive, with no pickled objects."""

import io
import json
from typing import Any

import numpy as np


def pack(names: list[Any], arrays: dict[str, Any]) -> bytes:
    """`names` holds JSON values and sequences of them."""
    buffer = io.BytesIO()
    text = json.dumps(names, default=lambda value: np.asarray(value).tolist())
    np.savez(buffer, names=text, **arrays)
    return buffer.getvalue()


def unpack(stored: bytes) -> tuple[list[Any], dict[str, np.ndarray]]:
    with np.load(io.BytesIO(stored)) as archive:
        arrays = dict(archive)
    return json.loads(str(arrays.pop("names"))), arrays

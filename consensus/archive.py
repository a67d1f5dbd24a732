"""A model's parameters as a NumPy archive, with no pickled objects."""

import io
import json
from dataclasses import fields
from typing import Any

import numpy as np

from consensus.correction import Correction


def pack(names: list[Any], arrays: dict[str, Any], correction: Correction | None) -> bytes:
    """`names` holds JSON values and sequences of them."""
    buffer = io.BytesIO()
    text = json.dumps(names, default=lambda value: np.asarray(value).tolist())
    np.savez(buffer, names=text, **arrays, **(vars(correction) if correction else {}))
    return buffer.getvalue()


def unpack(stored: bytes) -> tuple[list[Any], dict[str, np.ndarray], Correction | None]:
    with np.load(io.BytesIO(stored)) as archive:
        arrays = dict(archive)
    taught = {
        each.name: arrays.pop(each.name) for each in fields(Correction) if each.name in arrays
    }
    return json.loads(str(arrays.pop("names"))), arrays, Correction(**taught) if taught else None

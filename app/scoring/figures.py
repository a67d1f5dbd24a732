"""What a run learnt about findings and readers, stored with it so that pages are instant."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from consensus import Agreement, FindingsFit
from consensus.agreement import Coefficient
from consensus.performance import Estimate, Performance


@dataclass(frozen=True)
class Figures:
    """`performance` is (reader, finding), and `overall` is (reader,)."""

    #: Members' row ids.
    readers: Sequence[int]
    findings: Sequence[str]
    prevalence: np.ndarray
    performance: Performance
    overall: Performance
    agreement: dict[str, Agreement]

    @classmethod
    def of(cls, fit: FindingsFit) -> Self:
        readers, findings = fit.reads.readers, fit.reads.findings
        return cls(readers, findings, fit.prevalence, fit.performance, fit.overall, fit.agreement)

    def to_bytes(self) -> bytes:
        text = json.dumps(asdict(self), default=lambda array: np.round(array, 6).tolist())
        return zlib.compress(text.encode(), 1)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        fields = json.loads(zlib.decompress(stored))
        return cls(
            fields["readers"],
            fields["findings"],
            np.array(fields["prevalence"]),
            _performance(fields["performance"], (-1, len(fields["findings"]))),
            _performance(fields["overall"], (-1,)),
            {finding: _agreement(**each) for finding, each in fields["agreement"].items()},
        )


def _performance(fields: dict[str, Any], shape: tuple[int, ...]) -> Performance:
    rates = (
        Estimate(**{name: np.reshape(values, shape) for name, values in fields[rate].items()})
        for rate in ("sensitivity", "specificity")
    )
    return Performance(np.reshape(fields["votes"], shape), *rates)


def _agreement(cases: int, **coefficients: dict[str, float]) -> Agreement:
    return Agreement(cases, **{name: Coefficient(**each) for name, each in coefficients.items()})

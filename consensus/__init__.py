"""From several readers' votes to the truth.

`aggregate` takes a data frame. `fit_question` and `fit_findings` take arrays, as `Votes` and
`Reads`. Each name loads its module on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from consensus.agreement import Agreement as Agreement
    from consensus.agreement import measure_agreement as measure_agreement
    from consensus.agreement import measure_findings_agreement as measure_findings_agreement
    from consensus.findings import FindingsFit as FindingsFit
    from consensus.findings import fit_findings as fit_findings
    from consensus.frames import Aggregation as Aggregation
    from consensus.frames import aggregate as aggregate
    from consensus.hierarchy import Hierarchy as Hierarchy
    from consensus.model import FindingsModel as FindingsModel
    from consensus.question import QuestionFit as QuestionFit
    from consensus.question import QuestionModel as QuestionModel
    from consensus.question import fit_question as fit_question
    from consensus.reads import History as History
    from consensus.reads import Reads as Reads
    from consensus.reads import Truth as Truth
    from consensus.votes import Votes as Votes

_MODULES = {
    "Aggregation": "frames",
    "Agreement": "agreement",
    "FindingsFit": "findings",
    "FindingsModel": "model",
    "Hierarchy": "hierarchy",
    "History": "reads",
    "QuestionFit": "question",
    "QuestionModel": "question",
    "Reads": "reads",
    "Truth": "reads",
    "Votes": "votes",
    "aggregate": "frames",
    "fit_findings": "findings",
    "fit_question": "question",
    "measure_agreement": "agreement",
    "measure_findings_agreement": "agreement",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'consensus' has no attribute {name!r}")
    return getattr(import_module(f"consensus.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})

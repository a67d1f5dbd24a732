"""crowd-kit's Dawid–Skene at its defaults, in its own environment, on votes that we hand it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.peers import peer_python
from benchmarks.timing import time_process
from consensus import Reads, Votes

_SCRIPT = """
import sys, time
import numpy as np, pandas as pd
from crowdkit.aggregation import DawidSkene

for path in sys.argv[1:]:
    case, reader, label, (cases, labels) = np.load(path).values()
    votes = pd.DataFrame({"task": case, "worker": reader, "label": label})
    began = time.process_time()
    scores = DawidSkene().fit_predict_proba(votes)
    seconds = time.process_time() - began
    scores = scores.reindex(index=range(cases), columns=range(labels), fill_value=0)
    np.savez(path, scores=scores.to_numpy(float), seconds=seconds)
"""


def fit(questions: Sequence[Votes]) -> tuple[list[np.ndarray], list[float]]:
    """Each question's (case, label) scores, and the CPU seconds of its fit alone."""
    python = peer_python("crowd-kit", "crowd-kit==1.4.2")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.npz" for number in range(len(questions))]
        for path, votes in zip(paths, questions, strict=True):
            columns = (each.astype(np.int64) for each in (votes.case, votes.reader, votes.label))
            np.savez(path, *columns, [len(votes.cases), len(votes.labels)])
        time_process([python, "-c", _SCRIPT, *paths])
        results = [dict(np.load(path)) for path in paths]
    return [each["scores"] for each in results], [float(each["seconds"]) for each in results]


def fit_findings(reads: Reads, columns: Sequence[int]) -> tuple[np.ndarray, list[float]]:
    """(case, column) scores, a finding at a time. Every read must have been asked everything."""
    questions = []
    for column in columns:
        label = np.zeros(len(reads.case), np.int8)
        label[reads.tick_read[reads.tick_finding == column]] = 1
        questions.append(Votes(reads.cases, reads.readers, [0, 1], reads.case, reads.reader, label))
    scores, seconds = fit(questions)
    return np.stack([each[:, 1] for each in scores], 1), seconds

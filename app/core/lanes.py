"""Each kind of job: what people call it, the lane that it waits in, and whether it may be stopped.

A lane has its own queue and threads, so that hours of bulk work never keep a short job waiting.
"""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum


class Lane(StrEnum):
    SHORT = "short"
    BULK = "bulk"
    #: Only a worker that has PyTorch takes these.
    MODEL = "model"


#: How many of a lane's jobs one worker runs at once, unless it is told otherwise.
THREADS = {Lane.SHORT: 3, Lane.BULK: 2, Lane.MODEL: 1}
#: A worker that has given no sign of life for this long no longer serves its lanes.
PRESUMED_GONE = timedelta(seconds=60)


@dataclass(frozen=True)
class Kind:
    title: str
    lane: Lane
    #: Off for a job that completes a change already made, which would be left half done.
    may_cancel: bool = False
    #: A later job makes good an earlier one's failure, even if it has other arguments.
    replaces_earlier: bool = False


#: The kind of job that deletes cases' rows.
ERASURE = "erase-patient"

KINDS = {
    "consensus": Kind("Refit the consensus", Lane.SHORT),
    "dashboard": Kind("Compute the dashboard", Lane.SHORT),
    ERASURE: Kind("Erase a patient", Lane.SHORT),
    "exclusion": Kind("Exclude or restore a reader's work", Lane.SHORT),
    "extra-reads": Kind("Choose cases for extra reads", Lane.SHORT),
    "gold": Kind("Replenish the gold cases", Lane.SHORT),
    "inclusion": Kind("Apply the inclusion rules", Lane.SHORT),
    "index-labels": Kind("Index the labels for searches", Lane.SHORT),
    "localisation.fuse": Kind("Combine answers", Lane.SHORT),
    "mail": Kind("Send e-mail", Lane.SHORT),
    "mark-answers": Kind("Mark answers against their keys", Lane.SHORT),
    "rereads": Kind("Open cases for reading again", Lane.SHORT),
    "reserve": Kind("Reserve patients for testing", Lane.SHORT),
    "restate-passes": Kind("Check labellers' passes against the tree", Lane.SHORT),
    "top-up-test-set": Kind("Top up the test set", Lane.SHORT),
    "workflow": Kind("Update the queues", Lane.SHORT),
    "analysis": Kind("Run an analysis", Lane.BULK, may_cancel=True),
    "choose-test-set": Kind("Choose the test set", Lane.BULK, replaces_earlier=True),
    "freeze": Kind("Freeze a release", Lane.BULK, may_cancel=True),
    "import": Kind("Import cases", Lane.BULK, may_cancel=True),
    "import-reads": Kind("Import earlier reads", Lane.BULK, may_cancel=True),
    "model-import": Kind("Import a model's output", Lane.BULK, may_cancel=True),
    "order-reading": Kind("Choose what to read next", Lane.BULK, may_cancel=True),
    "pack-release": Kind("Pack a download", Lane.BULK, may_cancel=True),
    "question-labels": Kind("Look for label errors", Lane.BULK, may_cancel=True),
    "scrub-texts": Kind("Scrub the reports again", Lane.BULK),
    "predict": Kind("Predict cases", Lane.MODEL, may_cancel=True),
    "train": Kind("Train a model", Lane.MODEL, may_cancel=True),
}


def of(kind: str) -> Kind:
    """Old rows can be of a kind that no longer exists."""
    return KINDS.get(kind) or Kind(kind, Lane.BULK)

"""What a release says about the help that models gave in making it."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from sqlalchemy import select

from app.core import db
from app.core.columns import later_table
from app.core.models import Job, JobState
from app.predictions import outputs
from app.projects.models import Project
from radquorum.wording import counted

TABLE = "prefilled_masks"


def facts_of(project: Project) -> dict[str, Any]:
    """For `release.json`."""
    questioned = later_table("suspicions")
    ordering = select(Job).filter_by(project_id=project.id, kind=outputs.ORDER, state=JobState.DONE)
    return {
        "labels_questioned": db.count(select(questioned).filter_by(project_id=project.id)),
        "chose_cases": db.count(ordering) > 0,
    }


def blinding(facts: Mapping[str, Any], tables: Mapping[str, pl.DataFrame]) -> str:
    """What labellers and adjudicators saw of a model's output."""
    masks, said = tables.get("private_reader_masks", pl.DataFrame()), facts.get("model_help", {})
    models = masks["started_from"].drop_nulls() if "started_from" in masks.columns else pl.Series()
    sentences = [
        f"Of readers' {counted(len(masks), 'mask')}, {len(models):,} began as the proposal of a "
        f"model ({', '.join(models.unique().sort())}); {TABLE}.csv lists them. At least one reader "
        "of each panel drew unaided, and no test, gold or assessment case was pre-filled. "
        "Labellers saw no other output of a model. Adjudicators saw those readers' masks, without "
        "being told which they were."
        if len(models)
        else "Neither labellers nor adjudicators saw the output of a model."
    ]
    if questioned := said.get("labels_questioned"):
        sentences.append(
            f"A model chose {counted(questioned, 'label')} outside the test set for adjudication. "
            "Adjudicators were not told so."
        )
    if said.get("chose_cases"):
        sentences.append(
            "A model chose some training cases to be read first, so prevalence in training may "
            "not be the population's."
        )
    return " ".join(sentences)

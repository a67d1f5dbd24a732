"""Answers of any kind, of which a side and a mask are two; and their disputes become reviews."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0030"
down_revision = "0029"

COUNTING: dict[str, Any] = {"table_kwargs": {"sqlite_autoincrement": True}}
HAS_ROOM = "is_open AND (wanted IS NULL OR taken < wanted)"
SUBJECTS = "reread_id, attempt_id, target_id, review_id, study_id"
TARGETS, ANSWERS, OUTCOMES = (f"localisation_{n}" for n in ("targets", "answers", "outcomes"))
JSON = sa.JSON(none_as_null=True)
#: The reasons for a dispute that are about the mask.
OF_MASKS = ("overlap", "lone-lesion")


def table(name: str) -> sa.Table:
    found = sa.Table(name, sa.MetaData(), autoload_with=op.get_bind(), resolve_fks=False)
    for column in found.columns:
        if isinstance(column.type, sa.JSON):
            column.type = JSON
    return found


def add(name: str, **columns: Any) -> None:
    for column, kind in columns.items():
        op.add_column(name, sa.Column(column, kind))


def pages(query: Any, id_: Any) -> Iterator[Any]:
    last = 0
    while rows := op.get_bind().execute(query.where(id_ > last).order_by(id_).limit(2000)).all():
        yield rows
        last = rows[-1].id


def update(rows: sa.Table, changes: list[dict[str, Any]]) -> None:
    op.get_bind().execute(rows.update().where(rows.c.id == sa.bindparam("row")), changes)


def register_masks() -> None:
    op.create_table(
        "stored_masks",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("is_map", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_stored_masks_case_id")),
        sa.ForeignKeyConstraint(
            ["series_id"], ["series.id"], name=op.f("fk_stored_masks_series_id")
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_stored_masks")),
    )
    for column in ("case_id", "series_id"):
        op.create_index(f"ix_stored_masks_{column}", "stored_masks", [column])
    named = (
        f"SELECT {column}, case_id, series_id, {is_map} FROM {source} "
        f"JOIN {TARGETS} target ON target.id = target_id WHERE {column} IS NOT NULL"
        for source, column, is_map in (
            (ANSWERS, "mask_key", "false"),
            (OUTCOMES, "mask_key", "false"),
            (OUTCOMES, "probability_key", "true"),
        )
    )
    op.execute(f"INSERT INTO stored_masks {' UNION '.join(named)}")


def name_questions() -> None:
    """A target that waits takes those of today's tree."""
    add(
        TARGETS, round=sa.Integer(), questions=sa.Text(), is_started=sa.Boolean(), read_by=sa.Text()
    )
    op.execute(
        f"UPDATE {TARGETS} SET round = 0, read_by = '', is_started = (stage != 'waiting'), "
        "questions = CASE WHEN needs_side AND needs_mask THEN 'side;mask' "
        "WHEN needs_side THEN 'side' ELSE 'mask' END"
    )
    versions, projects, targets = map(table, ("ontology_versions", "projects", TARGETS))
    trees = sa.select(versions.c.project_id, versions.c.document).where(
        projects.c.id == versions.c.project_id, projects.c.ontology_version == versions.c.number
    )
    for project_id, document in op.get_bind().execute(trees).all():
        for finding in document["findings"]:
            if asked := ";".join(name for name in ("side", "mask") if finding.get(name)):
                waiting = targets.update().filter_by(project_id=project_id, stage="waiting")
                op.execute(waiting.filter_by(finding=finding["id"]).values(questions=asked))


def contents(row: Any) -> dict[str, Any]:
    mask = {"key": row.mask_key, "volume_ml": row.volume_ml, "series": row.series_id}
    return ({"side": row.side} if row.side else {}) | (
        {"mask": mask} if row.mask_key and row.volume_ml else {}
    )


def with_targets(rows: sa.Table) -> Any:
    own = table(TARGETS).c
    about = [own[n].label(f"its_{n}") for n in ("project_id", "case_id", "finding", "questions")]
    return sa.select(rows, own.series_id, *about).where(own.id == rows.c.target_id)


def fill_answers() -> None:
    add(ANSWERS, project_id=sa.Integer(), case_id=sa.Integer(), finding=sa.Text())
    add(ANSWERS, questions=sa.Text(), contents=JSON, started_from=sa.Text())
    answers, copied = table(ANSWERS), ("project_id", "case_id", "finding", "questions")
    for rows in pages(with_targets(answers), answers.c.id):
        changes = [
            {"row": row.id, "contents": contents(row)}
            | {n: getattr(row, f"its_{n}") for n in copied}
            for row in rows
        ]
        update(answers, changes)


def outcome(row: Any) -> dict[str, Any]:
    old, asked = row.figures, row.its_questions.split(";")
    reasons, votes = old["reasons"], len(old["answers"])
    side = {"reasons": ["side"] * ("side" in reasons), "votes": votes}
    mask = {"reasons": [why for why in reasons if why in OF_MASKS], "votes": votes}
    side |= {} if row.side_score is None else {"score": row.side_score}
    mask |= {"pairs": old["pairs"], "lone_lesions": old["lone_lesions"]}
    mask |= {"probability": row.probability_key} if row.probability_key else {}
    return {
        "row": row.id,
        "answers": ";".join(map(str, old["answers"])),
        "contents": contents(row),
        "figures": {name: each for name, each in (("side", side), ("mask", mask)) if name in asked},
        "disputed": row.its_questions if reasons else "",
        "reasons": ";".join(reasons),
    }


def fill_outcomes() -> None:
    add(OUTCOMES, answers=sa.Text(), contents=JSON, disputed=sa.Text(), reasons=sa.Text())
    outcomes = table(OUTCOMES)
    for rows in pages(with_targets(outcomes), outcomes.c.id):
        update(outcomes, list(map(outcome, rows)))


def review_disputes() -> None:
    """Each dispute's task keeps its assignments, and what was settled becomes an opinion."""
    add("reviews", outcome_id=sa.Integer(), settlement_id=sa.Integer())
    add("opinions", answers=JSON, agrees_with=sa.Integer())
    names = "tasks", "assignments", "reviews", "opinions", OUTCOMES, TARGETS
    tasks, assignments, reviews, opinions, outcomes, targets = map(table, names)
    run = op.get_bind().execute
    for task in run(tasks.select().filter_by(kind="mask-dispute").order_by(tasks.c.id)).all():
        disputed = run(outcomes.select().filter_by(id=task.outcome_id)).one()
        target = run(targets.select().filter_by(id=disputed.target_id)).one()
        done = run(assignments.select().filter_by(task_id=task.id, state="submitted")).first()
        later = outcomes.select().filter_by(target_id=target.id).where(outcomes.c.id > disputed.id)
        settled = run(later.order_by(outcomes.c.id)).first() if done else None
        is_absent = settled is not None and settled.method == "absent"
        is_requested = "manager" in disputed.reasons
        review = reviews.insert().values(
            project_id=task.project_id,
            case_id=task.case_id,
            queue="contested",
            reason="requested" if is_requested else "answers",
            findings="",
            note="",
            is_pending=not done and (target.outcome_id, target.stage) == (disputed.id, "disputed"),
            outcome_id=disputed.id,
            settlement_id=settled.id if settled and not is_absent else None,
        )
        review_id = run(review.returning(reviews.c.id)).scalar_one()
        moved = {"kind": "review", "outcome_id": None, "review_id": review_id, "subject": review_id}
        moved["priority"] = int(is_requested or target.is_test)
        run(tasks.update().filter_by(id=task.id).values(moved))
        if done and settled:
            opinion = opinions.insert().values(
                project_id=task.project_id,
                assignment_id=done.id,
                member_id=done.member_id,
                queue="contested",
                review_id=review_id,
                revision=1,
                ontology_version=done.ontology_version,
                verdicts={target.finding: "absent"} if is_absent else {},
                referred="",
                answers=None if is_absent else settled.contents,
                basis="this-study",
                note=settled.note,
                counted=True,
                created_at=settled.created_at,
            )
            run(opinion)
            if is_absent:  # Should the finding come back, so does the dispute.
                standing = targets.update().filter_by(id=target.id, outcome_id=settled.id)
                run(standing.values(outcome_id=disputed.id, stage="disputed"))


def name_drafts() -> None:
    op.execute(
        "CREATE TABLE moved AS SELECT assignment_id, finding, revision, data FROM mask_drafts "
        "JOIN assignments ON assignments.id = assignment_id JOIN tasks ON tasks.id = task_id "
        "LEFT JOIN reviews ON reviews.id = review_id "
        f"LEFT JOIN {OUTCOMES} outcome ON outcome.id = reviews.outcome_id "
        f"JOIN {TARGETS} target ON target.id = coalesce(tasks.target_id, outcome.target_id)"
    )
    op.drop_table("mask_drafts")
    names = "finding", "question", "lesion"
    op.create_table(
        "mask_drafts",
        sa.Column("assignment_id", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in names),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_id"], ["assignments.id"], name=op.f("fk_mask_drafts_assignment_id")
        ),
        sa.PrimaryKeyConstraint("assignment_id", *names, name=op.f("pk_mask_drafts")),
    )
    op.execute(
        "INSERT INTO mask_drafts "
        "SELECT assignment_id, finding, 'mask', '', revision, data FROM moved"
    )
    op.drop_table("moved")


def reshape(batch: Any, required: tuple[str, ...], dropped: tuple[str, ...]) -> None:
    for name in required:
        batch.alter_column(name, nullable=False)
    for name in dropped:
        batch.drop_column(name)


def reshape_tables() -> None:
    op.drop_index(f"ix_{TARGETS}_series_id", TARGETS)
    with op.batch_alter_table(TARGETS, **COUNTING) as batch:
        batch.drop_constraint(f"uq_{TARGETS}_case_id_finding", type_="unique")
        new = "round", "questions", "is_started", "read_by"
        reshape(batch, new, ("series_id", "needs_side", "needs_mask"))
        unique = ["case_id", "finding", "round"]
        batch.create_unique_constraint(f"uq_{TARGETS}_{'_'.join(unique)}", unique)
    with op.batch_alter_table(ANSWERS, **COUNTING) as batch:
        batch.drop_constraint(f"uq_{ANSWERS}_assignment_id_revision", type_="unique")
        new_here = "project_id", "case_id", "finding", "questions", "contents"
        reshape(batch, new_here, ("side", "mask_key", "volume_ml"))
        batch.alter_column("target_id", nullable=True)
        unique = ["assignment_id", "revision", "finding"]
        batch.create_unique_constraint(f"uq_{ANSWERS}_{'_'.join(unique)}", unique)
        for name in ("project", "case"):
            batch.create_foreign_key(f"fk_{ANSWERS}_{name}_id", f"{name}s", [f"{name}_id"], ["id"])
        for columns in (["case_id"], ["project_id", "finding", "id"]):
            batch.create_index(f"ix_{ANSWERS}_{'_'.join(columns)}", columns)
    with op.batch_alter_table(OUTCOMES, **COUNTING) as batch:
        old = "side", "side_score", "mask_key", "probability_key", "volume_ml"
        reshape(batch, ("answers", "contents", "disputed", "reasons"), old)
    with op.batch_alter_table("reviews", **COUNTING) as batch:
        batch.create_foreign_key("fk_reviews_outcome_id", OUTCOMES, ["outcome_id"], ["id"])
        batch.create_index("ix_reviews_outcome_id", ["outcome_id"])
    op.drop_index("ix_tasks_queue", "tasks")
    with op.batch_alter_table("tasks", **COUNTING) as batch:
        batch.drop_constraint(op.f("ck_tasks_subject"), type_="check")
        batch.drop_column("outcome_id")
        batch.create_check_constraint(
            op.f("ck_tasks_subject"), f"subject = coalesce({SUBJECTS}, 0)"
        )
    op.execute(
        "CREATE INDEX ix_tasks_queue ON tasks (project_id, kind, priority DESC, id, batch_id) "
        f"WHERE {HAS_ROOM}"
    )


def queue_job() -> None:
    """A worker then aligns each case's tasks."""
    new = sa.text(
        "INSERT INTO jobs "
        "(kind, project_id, actor, arguments, state, attempts, done, stage, created_at, due_at) "
        "SELECT 'workflow', id, '(upgrade)', '', 'queued', 0, 0, '', :at, :at FROM projects"
    )
    at = sa.bindparam("at", datetime.now(UTC).replace(tzinfo=None), type_=sa.DateTime())
    op.execute(new.bindparams(at))


def upgrade() -> None:
    register_masks()
    name_questions()
    fill_answers()
    fill_outcomes()
    review_disputes()
    name_drafts()
    reshape_tables()
    queue_job()

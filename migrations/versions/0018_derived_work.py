"""A task has a kind and foreign keys, and what only tasks recorded gets tables of its own."""

import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

SUBJECTS = {
    "reread_id": "rereads",
    "attempt_id": "attempts",
    "target_id": "localisation_targets",
    "outcome_id": "localisation_outcomes",
    "review_id": "reviews",
    "study_id": "studies",
}
KINDS = (
    *("panel", "reread", "gold", "practice", "assessment", "localisation", "mask-dispute"),
    *("review", "audit", "unaided-rating", "aided-rating"),
)
HAS_ROOM = "is_open AND (wanted IS NULL OR taken < wanted)"
FLAGGED = "('Flagged as unreadable', 'Flagged as showing identity')"
COUNTING: dict[str, Any] = {"table_kwargs": {"sqlite_autoincrement": True}}


def number(name: str, *, nullable: bool = False, default: str | None = None) -> sa.Column[int]:
    return sa.Column(name, sa.Integer(), nullable=nullable, server_default=default)


def create(
    table: str, key: list[str], links: dict[str, str], *columns: sa.Column[Any], rows: str
) -> None:
    """A table with a column for each of `links`, an index on the last of them, and these rows."""
    op.create_table(
        table,
        *(number(name) for name in links),
        *columns,
        *(
            sa.ForeignKeyConstraint([name], [f"{to}.id"], name=op.f(f"fk_{table}_{name}"))
            for name, to in links.items()
        ),
        sa.PrimaryKeyConstraint(*key, name=op.f(f"pk_{table}")),
    )
    op.create_index(f"ix_{table}_{list(links)[-1]}", table, [list(links)[-1]])
    op.execute(f"INSERT INTO {table} {rows}")


def replace(table: str, rows: str, *arguments: Any) -> None:
    op.execute(f"CREATE TABLE moved AS {rows}")
    op.drop_table(table)
    create(table, *arguments, rows="SELECT * FROM moved")
    op.drop_table("moved")


def number_reviews() -> None:
    """Each takes the id of its task."""
    with op.batch_alter_table("reviews") as table:
        table.drop_constraint("fk_reviews_task_id", type_="foreignkey")
        table.add_column(sa.Column("findings", sa.Text()))
    op.execute("ALTER TABLE reviews RENAME COLUMN task_id TO id")
    op.execute("UPDATE reviews SET findings = (SELECT findings FROM tasks WHERE id = reviews.id)")
    if op.get_bind().dialect.name == "sqlite":
        with op.batch_alter_table("reviews", recreate="always", **COUNTING):
            pass
    else:
        op.execute("CREATE SEQUENCE reviews_id_seq AS integer OWNED BY reviews.id")
        op.execute("ALTER TABLE reviews ALTER id SET DEFAULT nextval('reviews_id_seq')")
        op.execute("SELECT setval('reviews_id_seq', max(id)) FROM reviews")
    op.add_column("opinions", number("review_id", nullable=True))
    op.execute(
        "UPDATE opinions SET review_id = (SELECT task_id FROM assignments WHERE id = assignment_id)"
    )
    op.drop_index("ix_opinions_thread_member_id", "opinions")
    with op.batch_alter_table("opinions", **COUNTING) as table:
        table.drop_column("thread")
        table.alter_column("review_id", nullable=False)
        table.create_foreign_key("fk_opinions_review_id", "reviews", ["review_id"], ["id"])
        table.create_index("ix_opinions_review_id", ["review_id"])
    replace(
        "pairings",
        "SELECT task_id, project_id, agreed, disputed FROM pairings",
        ["review_id"],
        {"review_id": "reviews", "project_id": "projects"},
        *(number("agreed"), number("disputed")),
    )
    op.add_column(
        "blind_answers",
        sa.Column("was_blind", sa.Boolean(), nullable=False, server_default=sa.true()),
    )


def name_kinds() -> None:
    op.add_column(
        "tasks", sa.Column("kind", sa.Enum(*KINDS, name="kind", native_enum=False, length=24))
    )
    for name in (*SUBJECTS, "follows_review_id"):
        op.add_column("tasks", number(name, nullable=True))
    op.add_column("tasks", number("subject", default="0"))
    of_review = "FROM reviews WHERE reviews.id = tasks.id"
    for where, change in {
        "purpose = 'live' AND topic = ''": "kind = 'panel'",
        "purpose = 'live' AND topic != ''": (
            "kind = 'reread', reread_id = CAST(substr(topic, 8) AS INTEGER)"
        ),
        "purpose IN ('gold', 'practice')": "kind = purpose",
        "purpose = 'assessment'": "kind = purpose, attempt_id = CAST(substr(topic, 9) AS INTEGER)",
        "purpose = 'localisation'": (
            "kind = purpose, target_id = (SELECT id FROM localisation_targets target "
            "WHERE target.case_id = tasks.case_id AND finding = topic)"
        ),
        "purpose = 'adjudication' AND substr(topic, 1, 4) = 'mask'": (
            "kind = 'mask-dispute', outcome_id = CAST(substr(topic, 6) AS INTEGER)"
        ),
        f"EXISTS (SELECT 1 {of_review})": (
            f"review_id = id, follows_review_id = (SELECT origin {of_review}), kind = (SELECT CASE "
            f"WHEN queue = 'audit' AND reason = 'routine' THEN 'audit' ELSE 'review' END "
            f"{of_review})"
        ),
        "purpose = 'study'": (
            "kind = ltrim(topic, '0123456789 ') || '-rating', "
            "study_id = CAST(rtrim(topic, 'unaided ') AS INTEGER)"
        ),
    }.items():
        op.execute(f"UPDATE tasks SET {change} WHERE {where}")
    op.execute(
        f"UPDATE tasks SET subject = coalesce({', '.join(SUBJECTS)}, 0) WHERE kind != 'panel'"
    )


def record_facts() -> None:
    """What the tasks alone held."""
    create(
        "attempt_cases",
        ["attempt_id", "case_id"],
        {"attempt_id": "attempts", "case_id": "cases"},
        number("position"),
        rows="SELECT attempt_id, case_id, id FROM tasks WHERE kind = 'assessment'",
    )
    create(
        "batch_cases",
        ["case_id"],
        {"case_id": "cases", "batch_id": "priority_batches"},
        rows="SELECT case_id, max(batch.id) FROM tasks JOIN priority_batches batch "
        "USING (project_id, priority) WHERE kind = 'panel' GROUP BY case_id",
    )
    op.drop_column("priority_batches", "priority")
    granted = "FROM extra_reads WHERE task_id = tasks.id"
    considered = "FROM weighings WHERE task_id = tasks.id"
    replace(
        "extra_reads",
        f"SELECT case_id, project_id, (SELECT count(*) {granted}) AS granted, "
        f"coalesce((SELECT max(place) {granted}), 0) AS panel_size, "
        f"coalesce((SELECT reads {considered}), 0) AS considered_at FROM tasks "
        f"WHERE kind = 'panel' AND (EXISTS (SELECT 1 {granted}) OR EXISTS (SELECT 1 {considered}))",
        ["case_id"],
        {"case_id": "cases", "project_id": "projects"},
        *(number("granted"), number("panel_size"), number("considered_at")),
    )
    op.drop_table("weighings")
    op.add_column("localisation_targets", number("readers", default="0"))
    op.execute(
        "UPDATE localisation_targets SET readers = coalesce((SELECT wanted FROM tasks "
        "WHERE tasks.case_id = localisation_targets.case_id "
        "AND target_id = localisation_targets.id), 0) WHERE stage != 'waiting'"
    )
    # An outcome with an adjudicator's name now stands, and one without is a fusion or a question.
    op.execute(
        "UPDATE localisation_targets SET outcome_id = NULL WHERE stage IN ('open', 'fusing')"
    )
    op.execute(
        "UPDATE localisation_outcomes SET member_id = NULL "
        "WHERE id IN (SELECT outcome_id FROM localisation_targets WHERE stage != 'finished')"
    )


def rename_tables() -> None:
    create(
        "rulings",
        ["case_id"],
        {"case_id": "cases", "project_id": "projects"},
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("present", "absent", "indeterminate")
        ),
        rows="SELECT case_id, project_id, present, absent, indeterminate FROM standings",
    )
    op.drop_table("standings")
    create(
        "disclosures",
        ["user_id", "case_id"],
        {"user_id": "users", "case_id": "cases"},
        rows="SELECT user_id, case_id FROM sightings UNION SELECT user_id, tasks.case_id "
        "FROM assignments JOIN members ON members.id = member_id JOIN tasks ON tasks.id = task_id "
        "WHERE kind IN ('review', 'mask-dispute') "
        "OR assignments.id IN (SELECT assignment_id FROM blind_answers)",
    )
    op.drop_table("sightings")


def flat(text: str) -> dict[str, Any]:
    """A draft without whatever is nested more deeply than a page's own fields."""
    try:
        draft = json.loads(text)
    except RecursionError:
        return {}

    def is_flat(value: object) -> bool:
        inner = (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        )
        return not any(isinstance(each, dict | list) for each in inner)

    kept = {name: value for name, value in draft.items() if is_flat(value)}
    return {k: v for k, v in kept.items() if k != "changed_at" or isinstance(v, int)}


def mend_assignments() -> None:
    op.add_column("assignments", sa.Column("findings", sa.Text()))
    op.add_column("assignments", sa.Column("deferred_until", sa.DateTime()))
    op.execute(
        "UPDATE assignments SET findings = (SELECT findings FROM tasks WHERE id = task_id) "
        "WHERE task_id IN (SELECT id FROM tasks WHERE kind = 'reread')"
    )
    deferral = "FROM deferrals WHERE assignment_id = assignments.id"
    op.execute(
        f"UPDATE assignments SET deferred_until = (SELECT until {deferral}), "
        f"note = (SELECT note {deferral}) WHERE state = 'lapsed' AND EXISTS (SELECT 1 {deferral})"
    )
    op.drop_table("deferrals")
    # Whoever flagged a case, or passed on a dispute, can have it again.
    op.execute(
        "UPDATE assignments SET state = 'lapsed', closed_at = NULL, note = NULL "
        "WHERE state = 'skipped' AND purpose != 'assessment' "
        f"AND (purpose = 'adjudication' OR note IN {FLAGGED})"
    )
    connection = op.get_bind()
    rows = sa.table("assignments", sa.column("id"), sa.column("draft", sa.JSON))
    drafts = sa.select(rows.c.id, sa.cast(rows.c.draft, sa.Text)).where(rows.c.draft.is_not(None))
    for id_, text in connection.execute(drafts).all():
        connection.execute(rows.update().filter_by(id=id_).values(draft=flat(text)))


def mend_flags() -> None:
    with op.batch_alter_table("flags", **COUNTING) as table:
        table.alter_column("status_before", nullable=True)
    op.execute(
        "UPDATE flags SET status_before = NULL WHERE status_before NOT IN ('held', 'excluded') "
        "AND (status_before != 'ready' OR status_note_before = '')"
    )
    op.execute(
        "UPDATE flags SET returned = true "
        "WHERE case_id IN (SELECT id FROM cases WHERE status != 'held')"
    )


def reshape_tasks() -> None:
    op.execute("UPDATE tasks SET wanted = taken WHERE is_withdrawn")
    op.execute("UPDATE tasks SET findings = NULL WHERE kind NOT IN ('panel', 'reread')")
    op.execute(
        "UPDATE tasks SET priority = coalesce((SELECT batch_id FROM batch_cases "
        "WHERE batch_cases.case_id = tasks.case_id AND kind = 'panel'), 0) "
        "WHERE priority > 0 AND priority < 1"
    )
    op.drop_index("ix_tasks_queue", "tasks")
    op.drop_index("ix_tasks_project_id_purpose_topic_done", "tasks")
    with op.batch_alter_table("tasks", **COUNTING) as table:
        table.drop_constraint("uq_tasks_case_id_purpose_topic", type_="unique")
        for name in ("purpose", "topic", "is_withdrawn"):
            table.drop_column(name)
        table.alter_column("kind", nullable=False)
        table.alter_column("priority", type_=sa.Integer())
        table.create_unique_constraint(
            "uq_tasks_case_id_kind_subject", ["case_id", "kind", "subject"]
        )
        named = f"subject = coalesce({', '.join(SUBJECTS)}, 0)"
        table.create_check_constraint(op.f("ck_tasks_subject"), named)
        for name, to in (SUBJECTS | {"follows_review_id": "reviews"}).items():
            table.create_foreign_key(f"fk_tasks_{name}", to, [name], ["id"])
    op.create_index("ix_tasks_project_id_kind_done", "tasks", ["project_id", "kind", "done"])
    op.create_index("ix_tasks_kind_subject", "tasks", ["kind", "subject"])
    op.execute(
        "CREATE INDEX ix_tasks_queue ON tasks (project_id, kind, priority DESC, id) "
        f"WHERE {HAS_ROOM}"
    )


def queue_jobs() -> None:
    """A worker then applies the inclusion rules, and aligns each case's tasks."""
    op.execute(
        "UPDATE jobs SET kind = 'workflow' WHERE state IN ('queued', 'running') "
        "AND kind IN ('localisation.catch-up', 'queue-test-cases')"
    )
    new = sa.text(
        "INSERT INTO jobs "
        "(kind, project_id, actor, arguments, state, attempts, done, stage, created_at, due_at) "
        "SELECT :kind, id, '(upgrade)', '', 'queued', 0, 0, '', :at, :at FROM projects"
    )
    at = sa.bindparam("at", datetime.now(UTC).replace(tzinfo=None), type_=sa.DateTime())
    for kind in ("inclusion", "workflow"):
        op.execute(new.bindparams(at, kind=kind))


def upgrade() -> None:
    number_reviews()
    name_kinds()
    record_facts()
    rename_tables()
    mend_assignments()
    mend_flags()
    reshape_tasks()
    queue_jobs()

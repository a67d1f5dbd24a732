"""Accounts and links that the first release stored."""

import sqlalchemy as sa
from alembic import command

from app.core import db, schema

#: name: (password hash, who invited them, their roles in each of two projects)
PEOPLE = {
    "boss": ("hash", "(command line)", "analyst;manager", None),
    "invited": (None, "boss", "labeller", None),
    "removed": (None, "boss", "", None),
    "in-both": (None, "boss", "labeller", "manager"),
    "unplaced": (None, "(command line)", None, None),
}


def store(connection):
    def insert(table, **values):
        columns = sa.Table(table, sa.MetaData(), autoload_with=connection)
        connection.execute(columns.insert().values(created_at=sa.func.now(), **values))

    for number in (1, 2):
        insert("projects", id=number, name=number, synthetic=False, settings={}, ontology_version=1)
    for number, (name, (password, inviter, *held)) in enumerate(PEOPLE.items(), 1):
        account = {"is_admin": False, "is_disabled": False, "invited_by": inviter}
        insert("users", id=number, name=name, password_hash=password, **account)
        insert("credentials", user_id=number, kind="invitation", digest=name, label="")
        rest = {"roles_held": "", "qualifications": "", "gate": "pending", "gate_note": ""}
        for project, roles in enumerate(held, 1):
            if roles is not None:
                who = {"project_id": project, "user_id": number, "pseudonym": name}
                insert("members", roles=roles, **who, **rest)


def test_the_upgrade_withdraws_the_links_that_have_lost_their_ground(tmp_path):
    engine = db.connect(f"sqlite:///{tmp_path / 'old.db'}")
    with engine.begin() as connection:
        command.upgrade(schema.alembic_config(connection), "0014")
        store(connection)
    schema.migrate_sqlite(engine)
    with engine.connect() as connection:
        links = connection.exec_driver_sql("SELECT digest, issued_by FROM credentials").all()
        joined = connection.exec_driver_sql("SELECT name FROM users WHERE has_joined").all()
    engine.dispose()
    assert dict(links) == {"boss": None, "invited": "boss", "unplaced": "(command line)"}
    assert joined == [("boss",)]

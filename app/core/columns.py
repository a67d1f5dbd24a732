"""The base of every model, and the column types that they share."""

import json
from datetime import UTC, datetime
from enum import Enum
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase

from app.core.installation import current


def now() -> datetime:
    return datetime.now(UTC)


class Moment(sa.TypeDecorator[datetime]):
    """An instant, stored in UTC and read back with its zone on either database."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: object) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value else None

    def process_result_value(self, value: datetime | None, dialect: object) -> datetime | None:
        return value.replace(tzinfo=UTC) if value else None


class Sealed(sa.TypeDecorator[Any]):
    """A JSON value, encrypted with the installation's key: for what could identify a patient."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: object) -> str | None:
        return None if value is None else current().keys.encrypt(json.dumps(value).encode())

    def process_result_value(self, value: str | None, dialect: object) -> Any:
        # A migration has no key, so a job that it queues has empty arguments.
        return json.loads(current().keys.decrypt(value)) if value else None


class Names(sa.TypeDecorator[tuple[str, ...]]):
    """Finding ids or roles, joined by `;`, which a table library splits quickly in bulk."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: tuple[str, ...] | None, dialect: object) -> str | None:
        return None if value is None else ";".join(value)

    def process_result_value(self, value: str | None, dialect: object) -> tuple[str, ...] | None:
        if value is None:
            return None
        return tuple(value.split(";")) if value else ()


class Base(DeclarativeBase):
    # Named constraints let a migration alter them on SQLite.
    metadata = sa.MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: sa.Text,
        float: sa.Double,
        datetime: Moment,
        tuple[str, ...]: Names,
        dict[str, Any]: sa.JSON(none_as_null=True),
        list[Any]: sa.JSON(none_as_null=True),
        Enum: sa.Enum(
            Enum,
            native_enum=False,
            length=24,
            values_callable=lambda members: [member.value for member in members],
        ),
    }


def later_table(name: str) -> sa.Table:
    """A later step's table, for an earlier step that only reads it."""
    return Base.metadata.tables[name]

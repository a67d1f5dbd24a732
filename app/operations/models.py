from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from app.core.columns import Base


class WorkerSign(Base):
    """A worker process's last sign of life."""

    __tablename__ = "worker_signs"

    name: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[datetime]
    lanes: Mapped[tuple[str, ...]] = mapped_column(server_default="")


class Generation(Base):
    """A random value that each restore changes, so that running processes start afresh. One row."""

    __tablename__ = "generation"

    value: Mapped[str] = mapped_column(primary_key=True)

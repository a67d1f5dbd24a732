from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Index, UniqueConstraint, false, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.columns import Base, Sealed, now
from app.projects.models import Project


class Split(StrEnum):
    TRAINING = "training"
    TEST = "test"
    EXTERNAL = "external"


class Patient(Base):
    """Every case has one. A case whose patient is not known has one to itself."""

    __tablename__ = "patients"
    __table_args__ = (
        UniqueConstraint("project_id", "name"),
        UniqueConstraint("project_id", "identity_hash"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    #: The pseudonym that pages and exports show.
    name: Mapped[str]
    #: A keyed hash, or None if the patient is not known. `Origin` has what links their studies.
    identity_hash: Mapped[str | None]
    #: None until the patient is released for training, or reserved or chosen for testing.
    split: Mapped[Split | None]
    #: From 0 to 4, once released for training.
    fold: Mapped[int | None]
    #: A model has had a hand in their labels, so they stay out of testing for good.
    is_model_helped: Mapped[bool] = mapped_column(default=False, server_default=false())
    #: The patient to whom all their studies have since been moved.
    joined_to: Mapped[int | None]


class DifferentPatients(Base):
    """A manager has said that these two, who share an id, are two people. See `duplicates`."""

    __tablename__ = "different_patients"

    #: The lower id.
    patient_id: Mapped[int] = mapped_column(ForeignKey("patients.id"), primary_key=True)
    other_id: Mapped[int] = mapped_column(ForeignKey("patients.id"), primary_key=True)


class Status(StrEnum):
    READY = "ready"
    #: Waits for the end of its import, so that nobody reads it without its report or priors.
    IMPORTING = "importing"
    NO_IMAGES = "no-images"
    #: The series that it should be read on did not come in whole.
    INCOMPLETE = "incomplete"
    EXCLUDED = "excluded"
    HELD = "held"
    #: A study outside the project's modality: shown beside cases, and never one itself.
    RELATED = "related"
    ERASED = "erased"


class Use(StrEnum):
    LIVE = "live"
    #: For practice and assessment, and so never live work or part of a test set.
    TRAINING = "training"


class Case(Base):
    __tablename__ = "cases"
    __table_args__ = (
        UniqueConstraint("project_id", "name"),
        Index(None, "project_id", "status", "id"),
        Index(None, "project_id", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    patient_id: Mapped[int] = mapped_column(ForeignKey("patients.id"), index=True)
    #: The id that pages, the API and exports show.
    name: Mapped[str]
    status: Mapped[Status]
    status_note: Mapped[str] = mapped_column(default="")
    #: A person set the status, so imports and inclusion rules leave it alone.
    status_chosen: Mapped[bool] = mapped_column(default=False)
    use: Mapped[Use] = mapped_column(default=Use.LIVE)
    modality: Mapped[str | None]
    #: The study's date as a day number, shifted by the patient's keyed offset.
    day: Mapped[int | None]
    age: Mapped[int | None]
    sex: Mapped[str | None]
    question: Mapped[str] = mapped_column(default="")
    report: Mapped[str] = mapped_column(default="")
    site: Mapped[str | None]
    scanner: Mapped[str | None]
    #: Of the primary series' pixels.
    pixel_digest: Mapped[str | None]
    #: Of the primary series, in mm.
    thickness: Mapped[float | None]
    contrast: Mapped[bool] = mapped_column(default=False)
    primary_series_id: Mapped[int | None]
    primary_chosen: Mapped[bool] = mapped_column(default=False)
    #: The series that readers are shown, fixed at the first assignment. See `material`.
    frozen: Mapped[dict[str, Any] | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    project: Mapped[Project] = relationship()
    patient: Mapped[Patient] = relationship()


class Series(Base):
    """One stored object, which never changes."""

    __tablename__ = "series"
    __table_args__ = (
        Index(
            "ix_series_held",
            "case_id",
            "superseded",
            sqlite_where=text("doubt IS NOT NULL"),
            postgresql_where=text("doubt IS NOT NULL"),
        ),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    description: Mapped[str]
    modality: Mapped[str]
    key: Mapped[str]
    #: `app.imaging.stored.SeriesIndex`, as a dictionary.
    index: Mapped[dict[str, Any]]
    digest: Mapped[str | None] = mapped_column(index=True)
    #: What ranks it, how to show it and its scanner. See `filing`. None for a generated series.
    traits: Mapped[dict[str, Any] | None]
    #: Why it is held for a manager, or None. See `holding`.
    doubt: Mapped[str | None]
    #: A fuller export of it came later, or a manager left it out. It stays for the readers who
    #: were shown it.
    superseded: Mapped[bool] = mapped_column(default=False)
    #: `study_uid`, `series_uid`, `frame_of_reference_uid`, `sop_class_uid`, and `instances`: for
    #: each slice, its SOP instance UID and its frame in that file, from 0. None unless from DICOM.
    source: Mapped[dict[str, Any] | None] = mapped_column(Sealed, deferred=True)

    case: Mapped[Case] = relationship()


class Origin(Base):
    """Where a case came from and whose it is, as keyed hashes and sealed text only."""

    __tablename__ = "origins"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    #: These hashes take in the project, so they never match across projects.
    study_hash: Mapped[str | None] = mapped_column(unique=True)
    header_id: Mapped[str | None] = mapped_column(index=True)
    #: Who gave out the header's patient id: its issuer, or else the institution.
    authority: Mapped[str | None]
    has_issuer: Mapped[bool | None]
    birth: Mapped[str | None]
    table_id: Mapped[str | None] = mapped_column(index=True)
    table_site: Mapped[str | None]
    sex: Mapped[str | None]
    #: The pseudonym of the header's institution.
    institution: Mapped[str | None] = mapped_column(index=True)
    #: See `scrubbing`: of the patient's name, and of all that must be struck from text.
    name_marks: Mapped[tuple[str, ...]] = mapped_column(default=())
    marks: Mapped[tuple[str, ...]] = mapped_column(default=())
    #: The traits of each series that did not come in whole, by the hash of its UID.
    missing: Mapped[dict[str, Any]] = mapped_column(default=dict)
    #: `study_uid`; `files`, one of each folder; and `tabled`, what a table of reads called it.
    source: Mapped[dict[str, Any] | None] = mapped_column(Sealed, deferred=True)

    case: Mapped[Case] = relationship()


class Alias(Base):
    """Something that finds a case: the keyed hash of a UID, accession number, path or file set."""

    __tablename__ = "aliases"

    hash: Mapped[int] = mapped_column(BigInteger, primary_key=True, autoincrement=False)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True, index=True)


class ImportNotice(Base):
    """What an import said about a file, a series or a row."""

    __tablename__ = "import_notices"
    __table_args__ = (Index(None, "job_id", "kind", "id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"))
    kind: Mapped[str]
    name: Mapped[str] = mapped_column(Sealed)
    message: Mapped[str]


class Upload(Base):
    """Files that wait in the staging area for their import."""

    __tablename__ = "uploads"

    id: Mapped[str] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    files: Mapped[int] = mapped_column(default=0)
    size: Mapped[int] = mapped_column(BigInteger, default=0)
    #: The case table's name and key.
    table: Mapped[list[str] | None] = mapped_column("case_table", Sealed)
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id"))
    touched_at: Mapped[datetime] = mapped_column(default=now)


class UploadPart(Base):
    """The files of one request, each as its name and its key."""

    __tablename__ = "upload_parts"

    id: Mapped[int] = mapped_column(primary_key=True)
    upload_id: Mapped[str] = mapped_column(ForeignKey("uploads.id"), index=True)
    files: Mapped[list[list[str]]] = mapped_column(Sealed)

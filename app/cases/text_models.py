"""What scrubbing keeps: a project's words, the texts that wait, and the rare words that remain."""

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.core.columns import Base, Sealed


class ProjectWords(Base):
    __tablename__ = "project_words"

    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"), primary_key=True)
    #: See `scrubbing`: of the words that are struck from every text, and of the cleared scripts.
    marks: Mapped[tuple[str, ...]] = mapped_column(default=())
    #: Words that the rules are not to take for names, in lower case.
    kept: Mapped[tuple[str, ...]] = mapped_column(default=())
    #: The first goes up when the rules change. The second follows once stored texts obey them.
    revision: Mapped[int] = mapped_column(default=0)
    applied_revision: Mapped[int] = mapped_column(default=0)

    @property
    def is_applied(self) -> bool:
        return self.applied_revision == self.revision


class WithheldText(Base):
    """A text that could not be checked. Its place in the case is blank until it can be."""

    __tablename__ = "withheld_texts"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    #: `report`, `question`, or `series 12` for that series' description.
    field: Mapped[str] = mapped_column(primary_key=True)
    #: The first of its scripts that could not be checked.
    script: Mapped[str]
    text: Mapped[str] = mapped_column(Sealed)


class RareWord(Base):
    """A word of a case's texts that no list accounts for. It goes when the word does."""

    __tablename__ = "rare_words"
    __table_args__ = (Index(None, "project_id", "word", "has_capital", "case_id"),)

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    word: Mapped[str] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    has_capital: Mapped[bool]

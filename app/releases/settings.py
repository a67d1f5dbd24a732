import hashlib

from pydantic import Field
from sqlalchemy import select

from app.cases.models import Case
from app.core import db
from app.projects.models import Project
from app.projects.settings import Section
from radquorum.errors import InputError


class SplitSettings(Section):
    slug = "splits"
    heading = "Splits"

    reserved_share: float = Field(
        0,
        ge=0,
        le=1,
        title="Share of patients reserved for testing",
        description="From 0 to 1. Training releases leave them out, so that they can be tested on.",
    )
    seed: int = Field(
        1,
        ge=0,
        le=999_999_999,
        title="Seed",
        description="For the reserve, the test set's random cases and the folds.",
    )
    external_sites: str | None = Field(
        None,
        max_length=2000,
        title="Sites held out as the external set",
        description="Their names, joined by semicolons.",
    )

    @property
    def held_out(self) -> list[str]:
        names = (name.strip().lower() for name in (self.external_sites or "").split(";"))
        return [name for name in names if name]

    def reserves(self, patient: str) -> bool:
        """By their pseudonym. It depends on nobody else, so later imports do not change it."""
        draw = hashlib.blake2b(f"{self.seed}:{patient}".encode(), digest_size=6).digest()
        return int.from_bytes(draw) < self.reserved_share * 2**48

    def verify(self, project: Project) -> None:
        query = select(Case.site).filter_by(project_id=project.id).where(Case.site.is_not(None))
        sites = sorted(map(str, db.session().scalars(query.distinct()))) if self.held_out else []
        if unknown := set(self.held_out).difference(site.lower() for site in sites):
            known = f"Its sites are: {'; '.join(sites[:50])}." if sites else "No case has a site."
            raise InputError(f"No case of {project} comes from {min(unknown)[:100]!r}. {known}")

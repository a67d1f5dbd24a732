"""Finding events in the audit trail."""

from sqlalchemy import Select, select

from app.core.models import AuditEvent
from app.core.paging import Paged


class TrailQuery(Paged):
    actor: str = ""
    subject: str = ""
    action: str = ""

    def events(self, project_id: int | None) -> Select[AuditEvent]:
        """Newest first. With no project, those of the installation."""
        query = select(AuditEvent).filter_by(project_id=project_id).order_by(AuditEvent.id.desc())
        for name in ("actor", "subject", "action"):
            if wanted := getattr(self, name).strip():
                query = query.filter_by(**{name: wanted})
        return query

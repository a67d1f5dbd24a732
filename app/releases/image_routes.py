"""One case's image as a file, with the face masked as in every export."""

from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Response, send_file

from app.cases import cases, uploads
from app.core import audit
from app.core.access import May, allow
from app.core.api import Operations
from app.core.errors import ConflictError, NotFoundError
from app.projects.models import Project
from app.releases.withheld import is_withheld

api = Operations("images", __name__)


@api.get("/projects/<project>/cases/<path:case>/image.nii.gz", gives=["application/gzip"])
@allow(May.EXPORT)
def nifti(project: Project, case: str) -> Response:
    """A case's primary series, as `radquorum images` writes it."""
    from app.releases.imaging.primaries import write_image

    found = cases.find(project, case)
    if is_withheld(found):
        raise ConflictError(f"Case {found.name} is {found.status}, so its images stay here.")
    if found.primary_series_id is None:
        raise NotFoundError(f"Case {found.name} has no images.")
    audit.record("images.exported", found.name, project.id)
    with TemporaryDirectory(dir=uploads.folder()) as folder:
        write_image(found.primary_series_id, path := Path(folder, "image.nii.gz"))
        name = f"{found.name}.nii.gz"
        return send_file(path.open("rb"), "application/gzip", True, name)

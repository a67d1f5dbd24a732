from dataclasses import asdict

from flask import request
from flask.typing import ResponseReturnValue

from app.core.access import May, allow
from app.core.web import api_blueprint
from app.projects.models import Project
from app.projects.ontologies import versions

api = api_blueprint("ontology", __name__)


@api.get("/projects/<project>/ontology")
@allow(May.VIEW_PROJECT)
def ontology(project: Project) -> ResponseReturnValue:
    """The findings of the current version, or of `?version=`."""
    number = request.args.get("version", project.ontology_version, type=int)
    tree = versions.tree(project, number)
    findings = [asdict(finding) for finding in tree.findings if not finding.retired]
    return {"version": number, "name": tree.name, "findings": findings}

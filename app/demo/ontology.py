"""Example cases, and a draft of the tree that waits for the manager's review."""

from app.cases.models import Use
from app.demo.sample import Demo
from app.gate import examples
from app.projects.ontologies import drafts, versions

SHOWN = ("acute_subdural_haematoma", "acute_epidural_haematoma", "acute_mca_infarct")


def populate(demo: Demo) -> None:
    for finding in SHOWN:
        case = demo.add_case([finding], use=Use.TRAINING)
        side = demo.phantoms[case.id].sides[finding]
        examples.attach(demo.project, finding, case.name, f"A phantom. Look on the {side}.")
    thickening = versions.tree(demo.project)["sinus_mucosal_thickening"]
    definition = thickening.definition.replace("3 mm", "5 mm")
    drafts.update(demo.project, thickening.id, {"definition": definition})
    drafts.split(demo.project, "hearing_implant", ["Cochlear implant", "Bone-anchored hearing aid"])

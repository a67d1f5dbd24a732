"""A small tree, and short ways to put work before an adjudicator and to answer it."""

from app.decisions import decisions
from ontology import Finding, Ontology

TREE = Ontology(
    "Small",
    [
        Finding("bleed", "Bleed"),
        Finding("subdural", "Subdural", "bleed", "A crescent of blood.", criticality=5),
        Finding("extradural", "Extradural", "bleed", criticality=5),
        Finding("subarachnoid", "Subarachnoid", "bleed", synonyms=("SAH",), criticality=5),
        Finding("fracture", "Fracture", criticality=3),
        Finding("atrophy", "Atrophy", criticality=1),
    ],
)


def read_by_three(world, *answers, **fields):
    """A new case, on which the world's three labellers tick these findings, or else none."""
    if not hasattr(world, "labellers"):
        world.labellers = [world.member("labeller") for _ in range(3)]
    case = world.case(**fields)
    for member, findings in zip(world.labellers, [*answers, [], [], []], strict=False):
        world.read(member, case, findings)
    return case


def decided(case):
    return {finding: str(verdict) for finding, verdict in decisions.of_case(case).items()}


class Adjudicator:
    def __init__(self, world, member=None):
        self.world, self.member = world, member or world.member("adjudicator")
        self.client = world.client(self.member)

    def next(self, queue="contested", more=""):
        response = self.client.post(f"{self.world.api}/adjudication/next?queue={queue}{more}")
        assert response.status_code in (200, 204), response.text
        return response.json if response.status_code == 200 else None

    def send(self, method, sheet, path, body, status):
        url = f"/api/v1/assignments/{sheet['assignment']}/{path}"
        response = self.client.open(url, method=method, json=body)
        assert response.status_code == status, response.text
        return response.json

    def decide(self, sheet, verdicts=None, status=200, **body):
        return self.send("PUT", sheet, "decision", {"verdicts": verdicts or {}, **body}, status)

    def answer_blind(self, sheet, findings, status=200, **body):
        return self.send("PUT", sheet, "blind-answer", {"findings": findings, **body}, status)

    def defer(self, sheet, note=""):
        return self.send("POST", sheet, "defer", {"note": note}, 200)

    def reopen(self, sheet, status=200):
        return self.send("GET", sheet, "adjudication", None, status)

    def overview(self):
        return self.client.get(f"{self.world.api}/adjudication").json


def group(sheet, name):
    return [row["finding"] for row in sheet["rows"] if row["group"] == name]

"""A small tree, keys for it, and a labeller who answers through the API."""

from app.gate import keys
from app.work.models import Purpose

TREE = """
name: Small
findings:
  - id: bleed
    name: Haemorrhage
    children:
      - {id: sdh, name: Subdural, criticality: 5, synonyms: [subdural haematoma]}
      - {id: edh, name: Extradural, criticality: 5}
  - {id: fracture, name: Fracture, criticality: 3}
  - {id: atrophy, name: Atrophy, criticality: 1}
"""


class School:
    def __init__(self, world):
        self.world, self.project = world, world.project
        self.manager = world.client(world.member("manager"))
        #: By case name.
        self.truth = {}

    def set(self, section, **values):
        answer = self.manager.patch(f"{self.world.api}/settings/{section}", json=values)
        assert answer.status_code == 200, answer.text
        self.world.run_jobs()

    def keys(self, use, *answers, note=None):
        """A new case for each answer, whose findings are parted by spaces."""
        made = [self.world.case() for _ in answers]
        for case, answer in zip(made, answers, strict=True):
            self.truth[case.name] = answer.split()
            keys.curate(case, Purpose(use), answer.split(), note)
        return made

    def labeller(self, *, qualified=False):
        return Labeller(self, self.world.member("labeller", qualified=qualified))


class Labeller:
    def __init__(self, school, member):
        self.school, self.member, self.api = school, member, school.world.api
        self.client = school.world.client(member)

    def next(self, queue=""):
        return self.client.post("/".join(filter(None, [self.api, queue, "next"])))

    def read(self, queue="", answer=list):
        """`answer` turns the truth into ticks. Gives the task and the reply, or None at the end."""
        given = self.next(queue)
        assert given.status_code in (200, 204), given.text
        if given.status_code == 204:
            return None
        ticks = answer(self.school.truth.get(given.json["case"]["id"], []))
        url = f"/api/v1/assignments/{given.json['assignment']}/read"
        reply = self.client.put(url, json={"findings": ticks})
        assert reply.status_code == 200, reply.text
        return given.json, reply.json

    def read_all(self, queue="", answer=list):
        return list(iter(lambda: self.read(queue, answer), None))

    def begin(self):
        self.client.post(f"{self.api}/qualification/definitions")
        return self.client.post(f"{self.api}/assessment/attempts")

    def sit(self, answer=list):
        """One attempt, and its result."""
        begun = self.begin()
        assert begun.status_code == 200, begun.text
        self.read_all("assessment", answer)
        return self.status["attempts"][-1]

    @property
    def status(self):
        return self.client.get(f"{self.api}/qualification").json

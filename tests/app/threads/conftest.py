import pytest

from ontology import parse_yaml
from tests.qualifying import TREE
from tests.world import World


class Person:
    def __init__(self, world, *roles, **options):
        self.world, self.member = world, world.member(*roles, **options)
        self.client = world.client(self.member)

    def take(self):
        return self.client.post(f"{self.world.api}/next").json

    def on(self, work, method, path, body):
        url = f"/api/v1/assignments/{work['assignment']}/{path}"
        return self.client.open(url, method=method, json=body)

    def speak(self, work, topic, comment="Is this an aneurysm?", **more):
        pin = {"series": work["case"]["series"][0]["id"], "point": [1, 2, 3]}
        body = {"topic": topic, "comment": comment, "pin": pin} | more
        response = self.on(work, "POST", "threads", body)
        assert response.status_code == 201, response.text
        return response.json["id"]

    def open(self, thread):
        return self.client.get(f"{self.world.api}/threads/{thread}")

    def say(self, thread, comment):
        url = f"{self.world.api}/threads/{thread}/messages"
        return self.client.post(url, json={"comment": comment})

    @property
    def threads(self):
        return self.client.get(f"{self.world.api}/threads").json["threads"]

    @property
    def notices(self):
        return [each["text"] for each in self.client.get("/api/v1/my/notices").json["notices"]]

    @property
    def bell(self):
        return self.client.get("/api/v1/my/bell").json


@pytest.fixture
def world(app):
    return World(app, parse_yaml(TREE))


@pytest.fixture
def person(world):
    return lambda *roles, **options: Person(world, *roles, **options)

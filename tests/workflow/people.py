"""Someone in a `Programme`, and the list of all that anyone may do."""

from collections import defaultdict

from sqlalchemy import select

from app.cases.models import Case
from app.core import db
from app.core.overtaking import OVERTAKEN
from app.work.models import Disclosure
from tests.workflow import speaking

#: Anything else, and above all a 500, is a fault.
ANSWERS = {200, 201, 202, 204, 403, 404, 409}
ACTIONS = [*speaking.ACTIONS]


def action(method):
    ACTIONS.append(method.__name__)
    return method


class Person:
    def __init__(self, world, member):
        self.member, self.name, self.roles = member, member.name, member.roles
        self.client = world.client(self.member)
        #: What is on their screens, for each kind of work. A page may be stale.
        self.pages = defaultdict(list)
        #: For each role, the cases met in it.
        self.met = defaultdict(set)
        shown = select(Case.name).join(Disclosure).where(Disclosure.user_id == member.user_id)
        self.saw_votes = set(db.session().scalars(shown))
        self.localised, self.auditing = set(), set()
        #: (case, finding) pairs that they have answered, and that counted.
        self.read, self.decided = set(), set()
        self.last_read, self.knows_version = None, 1

    def call(self, method, url, body=None, also=()):
        response = self.client.open(url, method=method, json=body)
        if response.status_code == 503 and OVERTAKEN in response.text:
            response = self.client.open(url, method=method, json=body)
        assert response.status_code in {*ANSWERS, *also}, (method, url, body, response.text)
        return response.json if response.status_code in (200, 201, 202) else None

    def on(self, page, method, path, body=None, also=()):
        return self.call(method, f"/api/v1/assignments/{page['assignment']}/{path}", body, also)

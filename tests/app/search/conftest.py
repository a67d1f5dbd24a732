import pytest

from tests.app.releases import conftest as releases


class Team(releases.Team):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.manager = self.client(self.member("manager"))

    def rows(self, client=None, **options):
        answer = (client or self.manager).get(f"{self.api}/cases", query_string=options)
        assert answer.status_code == 200, answer.text
        assert answer.json["total"] == len(answer.json["cases"])
        return answer.json["cases"]

    def found(self, client=None, **options):
        return [row["id"] for row in self.rows(client, **options)]

    def act(self, action, options, **body):
        return self.manager.post(f"{self.api}/search/{action}", query_string=options, json=body)


@pytest.fixture
def team(app, cli, tmp_path):
    return Team(app, cli, tmp_path)

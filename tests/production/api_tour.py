"""Calls that succeed on the demo, for nearly every operation. A new operation adds its own.

A feature's calls may be in a file of `tours`, as its function `go(tour)`.
"""

import io
from importlib import import_module
from pathlib import Path

from sqlalchemy import select

from app.accounts import credentials, users
from app.accounts.models import Kind
from app.cases.models import Case, Use
from app.core import db, jobs
from app.core.models import Job, JobState
from app.projects.ontologies.models import Example
from app.reading.models import AnswerKey
from app.releases.models import ChosenCase
from app.work.models import Purpose
from tests.dicom_files import small_head, write_series
from tests.localising import BLEED

PEOPLE = ("manager", "labeller", "adjudicator", "study-reader", "analyst", "newcomer")


class Caller:
    """A path is under the project, unless it begins with a slash. `heard` gets every answer."""

    def __init__(self, app, name, heard):
        with app.app_context():
            token = credentials.issue(users.find(name), Kind.TOKEN)
        self.headers = {"Authorization": f"Bearer {token}"}
        self.client, self.heard = app.test_client(), heard

    def __call__(self, line, body=None, **form):
        method, path = line.split()
        path = path.removeprefix("/api/v1")
        path = "/api/v1" + (path if path.startswith("/") else f"/projects/demo/{path}")
        sent = {"data": form} if form else {"json": body}
        response = self.client.open(path, method=method, headers=self.headers, **sent)
        assert response.status_code < 300, (line, response.text)
        self.heard(self, response)
        return response.json if response.is_json else response.data

    def get(self, paths, under=""):
        for path in paths.split():
            self(f"GET {under}{path}")


def file(content, name="table.csv"):
    return io.BytesIO(content.encode() if isinstance(content, str) else content), name


class Tour:
    def __init__(self, app, folder, heard):
        self.app, self.folder = app, folder
        self.people = [Caller(app, name, heard) for name in PEOPLE]
        self.manager, self.labeller, self.adjudicator, self.rater, _, self.newcomer = self.people
        with app.app_context():
            with db.writing() as session:
                users.find("manager").is_admin = True
            self.tested = session.scalar(select(Case.name).join(ChosenCase).order_by(Case.id))
            gold = select(AnswerKey).filter_by(purpose=Purpose.GOLD).join(AnswerKey.case)
            key = session.scalar(gold.where(Case.use == Use.TRAINING).order_by(Case.id))
            self.key, self.key_ids = key.case.name, f"{key.case_id}/{key.case.primary_series_id}"
            self.example = session.scalar(select(Example.id))

    def run_jobs(self, started):
        with self.app.app_context():
            if db.session().get_one(Job, started["job"]).state == JobState.QUEUED:
                jobs.run(started["job"])
        return self.manager(f"GET {started['url']}")

    def make(self):
        self.look()
        for path in sorted(Path(__file__).with_name("tours").glob("*.py")):
            import_module(f"tests.production.tours.{path.stem}").go(self)
        self.localise()
        self.adjudicate()
        self.rate()
        self.read()
        self.qualify()
        self.evaluate()
        self.release()
        self.curate(self.import_study())
        self.change_tree()
        self.manage()

    def look(self):
        manager = self.manager
        manager.get("/me /projects adjudication attempts audit batches cases")
        manager.get("consensus duplicates events jobs key-coverage key-suggestions keys members")
        manager.get("masks masks/agreement masks/results settings stuck withheld-texts words")
        manager.get("summary progress readers weeks findings statements", "dashboard/")
        manager.get("dashboard/readers?format=csv test-set test-set/cases.csv search/table")
        manager.get(
            "decisions image.nii.gz masks reads scores thumbnail.png", f"cases/{self.tested}/"
        )
        manager(f"GET {manager(f'GET cases/{self.tested}')['material']['series'][0]['url']}")
        manager(f"GET key-images/{self.key_ids}")
        example = manager(f"GET ontology/examples/{self.example}")
        manager(f"GET {example['case']['series'][0]['url']}")

    def localise(self):
        manager, labeller, adjudicator = self.manager, self.labeller, self.adjudicator
        work = adjudicator("POST localisation/disputes/next")
        case, target = work["case"]["id"], work["targets"][0]
        masks = f"cases/{case}/masks/{target['finding']}"
        adjudicator(
            f"PUT /assignments/{target['assignment']}/settlement",
            {"choice": "fusion", "confirmed": True},
        )
        manager(f"GET {masks}")
        manager(f"GET cases/{case}/answers")
        fused = manager(f"GET {masks}/fused.nii.gz")
        manager(f"POST {masks}/dispute")
        named = {"case": case, "finding": target["finding"], "reader": "earlier"}
        manager("POST masks/import", file=file(fused, "mask.nii.gz"), side="left", **named)
        at = f"/assignments/{adjudicator('POST localisation/disputes/next')['assignment']}"
        adjudicator(f"POST {at}/settlement/skip")
        at = f"/assignments/{labeller('POST localisation/next')['assignment']}"
        labeller(f"GET {at}/localisation")
        labeller(f"PATCH {at}/mask", {"base": 0, "paint": [9000, 5]})
        labeller(
            f"POST {at}/mask/grow",
            {"seed": [8, 64, 64], "low": -2000, "high": 4000, "radius_mm": 5},
        )
        labeller(f"POST {at}/mask/interpolate", {})
        labeller(f"POST {at}/mask/islands", {})
        labeller(f"POST {at}/mask/file", file=file(fused, "mask.nii.gz"))
        labeller(f"PUT {at}/localisation", {"not_seen": True})
        labeller("GET last-answers")
        manager(f"PATCH masks/plans/{BLEED}", {"priority": 1})

    def adjudicate(self):
        adjudicator = self.adjudicator
        at = f"/assignments/{adjudicator('POST adjudication/next?queue=test')['assignment']}"
        adjudicator(f"GET {at}/adjudication")
        adjudicator(f"PUT {at}/decision", {"verdicts": {BLEED: "present"}, "rest_absent": True})
        at = f"/assignments/{adjudicator('POST adjudication/next?prefetch=true')['assignment']}"
        adjudicator(f"POST {at}/defer", {})
        at = f"/assignments/{adjudicator('POST adjudication/next?queue=audit')['assignment']}"
        adjudicator(f"PUT {at}/blind-answer", {"findings": []})
        self.manager(f"POST cases/{self.tested}/referrals", {"findings": [BLEED]})

    def rate(self):
        manager, rater = self.manager, self.rater
        design = {"release": "first", "model": "simulated-model", "crossover": True}
        manager(
            "POST studies", design | {"name": "second", "readers": ["simulated-study-reader-1"]}
        )
        manager("POST studies/second/readers", {"name": "study-reader"})
        rater("GET rate")
        rater("POST rate/second/training")
        while work := rater("POST rate/second/next"):
            at = f"/assignments/{work['assignment']}"
            if masked := [
                each["finding"] for each in work["model"]["findings"] if each["has_mask"]
            ]:
                rater(f"GET {at}/overlays/{masked[0]}")
            rater(f"PUT {at}/rating", {"ratings": {BLEED: 5}})
            if masked:
                break
        manager.get("studies studies/pilot studies/pilot/ratings.csv")
        manager(f"GET studies/pilot/ratings.imrmc?finding={BLEED}")
        manager("PATCH studies/second", {"closed": False})

    def read(self):
        labeller = self.labeller
        work = labeller("POST next?prefetch=true")
        at = f"/assignments/{work['assignment']}"
        labeller.get(f"{at} {at}/lease {work['case']['series'][0]['url']}?slices=0")
        labeller(f"PUT {at}/draft", {"findings": [BLEED]})
        labeller(f"GET {at}/questions")
        labeller(f"PUT {at}/read", {"findings": [BLEED]})
        labeller(f"PUT {at}/amendment", {"findings": []})
        labeller.get("last-read my/figures my/lost-work my/statement")
        labeller(f"POST /assignments/{work['upcoming']['assignment']}/skip", {"reason": "Busy."})
        at = f"/assignments/{labeller('POST next')['assignment']}"
        labeller(f"POST {at}/flag", {"kind": "unreadable"})
        flag = self.manager("GET flags")["flags"][0]
        self.manager(f"PUT flags/{flag['id']}", {"returned": True})

    def qualify(self):
        newcomer = self.newcomer
        newcomer("POST qualification/definitions")
        while work := newcomer("POST practice/next"):
            newcomer(f"PUT /assignments/{work['assignment']}/read", {"findings": []})
        newcomer("POST assessment/attempts")
        newcomer("POST assessment/next")
        newcomer("GET qualification")
        self.manager("POST readers/newcomer/attempts")

    def evaluate(self):
        manager, on_release = self.manager, {"model": "simulated-model", "release": "first"}
        scores = f"case,finding,score\n{self.tested},{BLEED},0.9\n"
        self.run_jobs(manager("POST models", name="net", files=file(scores)))
        manager.get("models models/net analysis-kinds")
        manager("DELETE models/net")
        manager("POST analyses/release-model", on_release)
        manager("POST analyses/release-lesions", finding=BLEED, **on_release)
        manager("POST analyses/study", {"study": "pilot"})
        for kind, field in (("readers", "ratings"), ("size", "pilot"), ("model", "scores")):
            manager(f"POST analyses/{kind}", **{field: file(scores)})
        manager("POST analyses/lesions", truth=file("", "a.nii"), predicted=file("", "a.nii"))
        manager(f"POST jobs/{manager('POST analyses/coverage', {})['job']}/cancel")
        tables = "study,tp,fp,fn,tn\na,40,5,10,90\nb,31,9,4,70\nc,22,2,9,55\nd,60,20,6,130\n"
        self.run_jobs(started := manager("POST analyses/pool", studies=file(tables)))
        at = f"analyses/{started['id']}"
        manager.get(f"analyses {at} {at}/result.json {at}/report.html {at}/all.zip")
        manager(f"DELETE {at}")

    def release(self):
        manager, at = self.manager, "releases/first"
        manager.get(f"releases {at} {at}/changes/first {at}/changes/first/labels.csv")
        manager.get("labels.csv labels.parquet release.json datasheet.html", f"{at}/files/")
        packed = self.run_jobs(manager(f"POST {at}/downloads", {}))
        manager(f"GET {at}/downloads/{packed['result']['download']}")
        manager("POST releases", {})
        manager("POST test-set", {"minimum_size": 1})
        manager("POST consensus")

    def import_study(self):
        manager = self.manager
        write_series(self.folder, small_head())

        def study():
            return [file(path.read_bytes(), path.name) for path in self.folder.iterdir()]

        before = {case["id"] for case in manager("GET cases")["cases"]}
        at = f"uploads/{manager('POST uploads', {})['id']}"
        manager(f"POST {at}/files", files=study())
        self.run_jobs(manager(f"POST {at}/import"))
        manager("POST imports", files=study())
        (new,) = {case["id"] for case in manager("GET cases")["cases"]} - before
        return new

    def curate(self, case):
        manager = self.manager
        manager(f"PATCH cases/{case}", {"release": True})
        manager(f"POST cases/{case}/patient-name", {"name": "Quill Abernathy"})
        manager("PATCH words", {"keep": ["phantom"]})
        manager("POST duplicates", {"one": "A", "other": "B", "same": False, "sites": True})
        manager("POST reads", table=file(f"case,reader,findings\n{case},x,{BLEED}\n"), asked="all")
        manager("POST batches", {"name": "urgent", "site": "Synthetic site A"})
        manager("PATCH batches/urgent", {"due": "2040-01-01"})
        manager("DELETE batches/urgent")
        manager("POST fields", {"columns": ["setting"]})
        manager("GET fields")
        manager("DELETE fields/setting")
        manager("POST search/batch?site=Synthetic+site+B", {"name": "found"})
        manager(f"POST search/referrals?finding={BLEED}", {})
        manager("POST search/training?min_age=89", {})
        made = manager("POST ontology/examples", {"finding": BLEED, "case": case})
        manager(f"DELETE ontology/examples/{made['id']}")
        manager("POST keys", table=file(f"case,findings\n{self.key},{BLEED}\n"))
        manager(f"PUT keys/{self.key}", {"use": "gold", "findings": []})
        manager(f"POST upheld-keys/{self.key}")
        manager(f"DELETE keys/{self.key}")
        self.run_jobs(manager("POST erasures", {"patient": case}))
        manager("GET erasures")

    def change_tree(self):
        manager, draft = self.manager, "ontology/draft"
        manager.get(f"ontology ontology/file {draft}")
        tree = manager(f"GET {draft}/file")
        manager(f"DELETE {draft}")
        manager(f"PUT {draft}", file=file(tree, "tree.yaml"))
        manager(f"POST {draft}/findings", {"id": "odd", "name": "Odd", "definition": "Odd."})
        manager(f"PATCH {draft}/findings/odd", {"criticality": 2})
        manager(f"DELETE {draft}/findings/odd")
        manager(f"POST {draft}/findings/{BLEED}/split", {"names": ["One", "Other"]})
        manager(f"DELETE {draft}")
        manager(f"POST {draft}/findings", {"id": "odd", "name": "Odd", "definition": "Odd."})
        manager("POST ontology/versions/1/sign-off", {"signed_off_by": "The panel"})
        manager("POST ontology/versions", {"signed_off_by": "The panel"})
        manager.get("ontology/versions ontology/versions/2")
        self.labeller("POST ontology/versions/2/acknowledgement")
        order = manager("POST ontology/rereads", {})
        manager("GET ontology/rereads")
        manager(f"DELETE ontology/rereads/{order['id']}")

    def manage(self):
        manager = self.manager
        manager("POST /projects", {"name": "other"})
        manager("PATCH settings/gate", {"attempts": 4})
        for role in ("analyst", "manager"):
            manager("POST members", {"name": "guest", "role": role})
        manager("POST members/guest/reset")
        manager("DELETE members/guest/roles/manager")
        manager("DELETE members/guest")
        manager("PUT readers/simulated-6/exclusion", {"reason": "Careless."})
        manager("DELETE readers/simulated-6/exclusion")

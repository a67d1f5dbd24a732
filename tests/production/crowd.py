"""People who work over HTTP, try again when the server fails, and remember what it acknowledged."""

import hashlib
import io
import itertools
import threading
import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import requests
from sqlalchemy import func, select

from app.accounts import credentials
from app.accounts.models import Kind
from app.core import db
from app.core.models import Job, JobState
from app.decisions.models import Decision
from app.questions import answers
from app.questions.models import Answer
from app.reading.models import Read
from app.work.models import Assignment
from tests.dicom_files import uid, write_series
from tests.localising import BLEED, block, brain
from tests.production.processes import PATIENCE_SECONDS
from tests.world import refresh


class Person:
    """Sends each request to the next of the servers, as a load balancer would."""

    def __init__(self, world, role, urls):
        self.token = credentials.issue(world.member(role).user, Kind.TOKEN)
        self.api, self.urls, self._turn = world.api, urls, itertools.count()
        self.setbacks = Counter()

    def send(self, method, path, **options):
        url = self.urls[next(self._turn) % len(self.urls)]
        url += path if path.startswith("/") else f"{self.api}/{path}"
        headers = {"Authorization": f"Bearer {self.token}"}
        return requests.request(method, url, headers=headers, timeout=PATIENCE_SECONDS, **options)

    def call(self, method, path, **options):
        """The answer, however many tries it takes. Only a lost connection or 503 is tried again."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                response = self.send(method, path, **options)
            except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                self.setbacks["connection"] += 1
            else:
                if response.status_code != 503:
                    assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
                    return response
                self.setbacks[response.json()["message"]] += 1
            time.sleep(0.1)
        raise TimeoutError(self.setbacks)

    def json(self, method, path, **options):
        response = self.call(method, path, **options)
        return None if response.status_code == 204 else response.json()

    def result(self, started):
        """Waits for the job that a call started."""
        path = started.get("url") or f"jobs/{started['job']}"
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (job := self.json("GET", path))["state"] in ("queued", "running"):
            assert time.monotonic() < deadline, job
            time.sleep(0.1)
        assert job["state"] == "done", job
        return job.get("result")  # Not shown for a refit that a worker began by itself.

    def upload(self, paths):
        """As the import page does: in several requests, then a call that starts the job."""
        upload = f"uploads/{self.json('POST', 'uploads')['id']}"
        for part in (paths[::2], paths[1::2]):
            files = [("files", (f"{p.parent.name}/{p.name}", p.read_bytes())) for p in part]
            self.call("POST", f"{upload}/files", files=files)
        return self.json("POST", f"{upload}/import")

    def export(self, name="first"):
        """Freezes a release, and returns its files from a zip whose checksums hold."""
        self.result(self.json("POST", "releases", json={"name": name}))
        packed = self.result(self.json("POST", f"releases/{name}/downloads", json={}))
        data = self.call("GET", f"releases/{name}/downloads/{packed['download']}").content
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = {each: archive.read(each) for each in archive.namelist()}
        for line in files["SHA256SUMS"].decode().splitlines():
            digest, file = line.split(maxsplit=1)
            assert hashlib.sha256(files[file]).hexdigest() == digest
        return files


def write_studies(folder, number):
    """DICOM files of so many patients, in folders that bear a name, as exports do."""
    paths = []
    for each in range(number):
        volume = brain()
        volume.pixels[0, 0, 1] = each
        visit = {"PatientID": f"MRN773421{each}", "AccessionNumber": f"ACC551038{each}"}
        study = folder / f"Quillfeather {each}"
        paths += write_series(study, volume, StudyInstanceUID=uid(each), **visit)
    return paths


class Crowd:
    """Three labellers and an adjudicator. Each job is done until its queue is empty."""

    def __init__(self, world, urls):
        self.labellers = [Person(world, "labeller", urls) for _ in range(3)]
        self.adjudicator = Person(world, "adjudicator", urls)
        self.reads, self.masks, self.decisions = {}, {}, []
        #: Called before each submit, in the submitter's thread.
        self.before_submit = lambda kind: None

    def _put(self, person, assignment, kind, body):
        self.before_submit(kind)
        person.call("PUT", f"/api/v1/assignments/{assignment}/{kind}", json=body)

    def read(self, person):
        while work := person.json("POST", "next"):
            self._put(person, work["assignment"], "read", {"findings": [BLEED]})
            self.reads[work["assignment"]] = (BLEED,)

    def localise(self, person):
        while work := person.json("POST", "localisation/next"):
            for assignment in (target["assignment"] for target in work["targets"]):
                mask = block(rows=slice(8, 20 + assignment % 2))
                body = {"side": "left", "confirmed": True, "mask": mask.runs.tolist()}
                self._put(person, assignment, "localisation", body)
                self.masks[assignment] = mask

    def decide(self, person):
        while sheet := person.json("POST", "adjudication/next?queue=contested"):
            self._put(person, sheet["assignment"], "decision", {"verdicts": {BLEED: "present"}})
            self.decisions.append(sheet["case"]["id"])

    def together(self, *jobs):
        """All of these at once."""
        people = {self.decide: [self.adjudicator]}
        pairs = [(job, person) for job in jobs for person in people.get(job, self.labellers)]
        with ThreadPoolExecutor(len(pairs)) as pool:
            for future in [pool.submit(*pair) for pair in pairs]:
                future.result()

    @property
    def setbacks(self):
        return sum((each.setbacks for each in (*self.labellers, self.adjudicator)), Counter())

    def require_kept_once(self):
        """The open installation holds what was acknowledged, and nothing else."""
        refresh()
        session = db.session()
        reads = session.execute(select(Read.assignment_id, Read.findings, Read.counted)).all()
        assert sorted(reads) == sorted((*each, True) for each in self.reads.items())
        masks = session.scalars(select(Answer)).all()
        assert sorted(each.assignment_id for each in masks) == sorted(self.masks)
        assert all(answers.mask_of(each) == self.masks[each.assignment_id] for each in masks)
        decided = [each.case.name for each in session.scalars(select(Decision))]
        assert sorted(decided) == sorted(self.decisions)
        places = select(func.count()).select_from(Assignment).filter_by(state="submitted")
        assert session.scalar(places) == len(self.reads) + len(self.masks) + len(self.decisions)


def jobs_in(*states):
    refresh()
    return db.session().scalars(select(Job).where(Job.state.in_(states))).all()


def jobs_have_finished():
    failed = [(job.kind, job.error) for job in jobs_in(JobState.FAILED)]
    assert not failed
    return not jobs_in(JobState.QUEUED, JobState.RUNNING)


class Interrupter:
    """Does something drastic, in its own thread, as the nth submit of each kind goes out.
    Every submit waits for `first`, which comes before it."""

    def __init__(self, action, first=lambda: None, **nth):
        self.first = first
        self.action, self.left, self.threads = action, Counter(nth), []
        self._turn = threading.Lock()

    def __call__(self, kind):
        with self._turn:
            self.left[kind] -= 1
            if self.left[kind] == 0:
                self.join()
                self.first()
                self.threads.append(threading.Timer(0.01, self.action))
                self.threads[-1].start()

    def join(self):
        for thread in self.threads:
            thread.join()

"""A project of phantoms, and simulated people who do whatever work waits in it."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy import ndimage

from app.accounts import users
from app.adjudication import opinions, queues, reviews
from app.adjudication.models import Queue
from app.cases.matching import match_cases
from app.core.access import Role
from app.core.errors import ConflictError
from app.decisions import decisions
from app.decisions.models import Verdict
from app.imaging.masks.mask import Mask
from app.imaging.masks.reading import read_mask
from app.imaging.nifti_writer import write_array, write_nifti
from app.imaging.phantom import FINDINGS, make_phantom
from app.projects import members, projects
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.questions import answers, drafts, fusing, objects, proposals, queue, targets
from app.questions.models import Target
from app.reader_studies import rating, studies
from app.reader_studies.models import Arm, Enrolment
from app.reading import reads
from app.work.models import Assignment
from app.workflow import reading
from ontology import head_ct
from radquorum.tables.reader import read_table
from radquorum.tables.writer import write_table

TEAM = {Role.LABELLER: 3, Role.ADJUDICATOR: 1, Role.STUDY_READER: 3}
_PREVALENCE, _SENSITIVITY, _OVERCALLS = 0.2, 0.9, 0.01
#: A reader keeps a proposal that comes this near to what they would draw.
_ACCEPTED_DICE = 0.8
_TRUTH = "truth.csv"


def begin(name: str, folder: Path, cases: int, size: int) -> None:
    """Make the project and its people, and write the phantoms with their truth."""
    if folder.exists() and any(folder.iterdir()):
        raise ConflictError(f"{folder} is not empty. Give a new or empty folder.")
    tree, rng, truth = head_ct(), np.random.default_rng(0), list[tuple[str | None, ...]]()
    planted = tree.with_findings(f for f in tree.findings if f.id in tree.present(FINDINGS))
    project = projects.create(name, planted, synthetic=True)
    for role, number in TEAM.items():
        for login in (f"simulated-{role}-{at}" for at in range(1, number + 1)):
            waiver = "A simulated reader." if role == Role.LABELLER else None
            members.add(project, users.named(login) or users.add(login), role, waive_gate=waiver)
    for part in ("images", "masks"):
        (folder / part).mkdir(parents=True)
    for number in range(cases):
        findings, file = [f for f in FINDINGS if rng.random() < _PREVALENCE], f"head{number}.nii.gz"
        phantom = make_phantom(number, findings, shape=(size // 3, size, size))
        write_nifti(phantom.volume, folder / "images" / file)
        truth += [(file, *pair) for pair in phantom.sides.items() or [(None, None)]]
        for id_, voxels in phantom.masks.items():
            write_array(voxels, phantom.volume.geometry, folder / "masks" / f"{id_}-{file}")
    columns = dict.fromkeys(("file", "finding", "side"), pl.String)
    write_table(table := pl.DataFrame(truth, columns, orient="row"), folder / _TRUTH)
    write_table(table.select("file", patient="file").unique(), folder / "cases.csv")


class Team:
    """The simulated people of a project that `begin` made. Each method says how much they did."""

    def __init__(self, project: Project, folder: Path) -> None:
        if not project.synthetic:
            raise ConflictError(f"{project} is a real project, so no answers are made up for it.")
        table = read_table(folder / _TRUTH, required=["file", "finding", "side"]).frame
        ids = match_cases(project, table["file"])
        if not ids:
            raise ConflictError(f"{project} has none of these phantoms. Import them first.")
        self.project, self.folder, self.rng = project, folder, np.random.default_rng(1)
        self.files = {case_id: file for file, case_id in ids.items()}
        self.sides: dict[int, dict[str, str]] = {case_id: {} for case_id in self.files}
        for file, finding, side in table["file", "finding", "side"].drop_nulls().iter_rows():
            self.sides.get(ids.get(file, 0), {})[finding] = side

    def _as(self, role: Role) -> list[Member]:
        logins = (f"simulated-{role}-{at}" for at in range(1, TEAM[role] + 1))
        return [members.find(self.project, login) for login in logins]

    def _truth(self, assignment: Assignment) -> dict[str, str]:
        """The side of each finding that was planted."""
        if assignment.case_id not in self.sides:
            raise ConflictError(f"{assignment.case.name} is none of the phantoms in {self.folder}.")
        return self.sides[assignment.case_id]

    def _true_mask(self, target: Target) -> Mask:
        path = self.folder / "masks" / f"{target.finding}-{self.files[target.case_id]}"
        with path.open("rb") as file:
            return read_mask(file, objects.geometry_of(target.series))

    def _answers(self, assignment: Assignment, target: Target) -> dict[str, object]:
        true = {"side": self._truth(assignment)[target.finding], "mask": self._true_mask(target)}
        return {id_: value for id_, value in true.items() if id_ in target.questions}

    def read(self) -> int:
        done = 0
        for member in self._as(Role.LABELLER):
            while given := reading.next_for(member):
                truth = self._truth(given[0])
                chances = {id_: _SENSITIVITY if id_ in truth else _OVERCALLS for id_ in FINDINGS}
                ticked = [id_ for id_, chance in chances.items() if self.rng.random() < chance]
                reads.submit(given[0], ticked, active_seconds=self.rng.lognormal(4.4, 0.4))
                done += 1
        return done

    def decide(self) -> int:
        (member,), tree, done = self._as(Role.ADJUDICATOR), versions.tree(self.project), 0
        for kind in (Queue.TEST, Queue.CONTESTED):
            while given := queues.next_for(member, kind):
                review, present = reviews.of(given[0]), tree.present(self._truth(given[0]))
                said = opinions.Verdicts(confirmed=True)
                if (target := review.target) and target.finding in present:
                    said.answers = self._answers(given[0], target)  # type: ignore[assignment]
                else:
                    asked = reviews.asked(review, tree, decisions.of_case(review.case))
                    for id_ in [target.finding] if target else asked:
                        said.verdicts[id_] = Verdict.PRESENT if id_ in present else Verdict.ABSENT
                opinions.submit(given[0], said)
                done += 1
        return done

    def draw(self, cases: int | None) -> int:
        done = 0
        for member in self._as(Role.LABELLER):
            for _ in range(cases or len(self.files)):
                for assignment in queue.next_for(member):
                    self._draw(assignment)
                    done += 1
        fusing.fuse_waiting(self.project)
        return done

    def _draw(self, assignment: Assignment) -> None:
        target = targets.of_assignment(assignment)
        assert target is not None
        proposals.offer(assignment, target)
        given, effort = {}, 1.0
        if target.finding in self._truth(assignment):
            given = self._answers(assignment, target)
        if isinstance(true := given.get("mask"), Mask):
            soft = ndimage.gaussian_filter(true.to_array().astype(np.float32), (0, 0.5, 0.5))
            own = Mask.from_array(soft > self.rng.uniform(0.3, 0.5) * soft.max())
            start = drafts.current(assignment, drafts.slot(assignment))[1]
            dice = proposals.dice(start, own)
            given["mask"], effort = start if dice >= _ACCEPTED_DICE else own, 1 - 0.8 * dice
        seconds = effort * self.rng.lognormal(5.5, 0.2)
        said = {"not_seen": not given, "confirmed": True, "active_seconds": seconds}
        answers.submit(assignment, target, answers=given, **said)  # type: ignore[arg-type]

    def rate(self) -> int:
        enrolled = (one for m in self._as(Role.STUDY_READER) for one in studies.enrolments_of(m))
        return sum(map(self._rate, enrolled))

    def _rate(self, enrolment: Enrolment) -> int:
        """In the aided arm, the reader leans toward what the model really shows."""
        rating.finish_training(enrolment)
        done = 0
        while given := rating.next_for(enrolment)[0]:
            truth, arm = self._truth(given[0]), rating.place_of(given[0])[1]
            shown = rating.aid(enrolment.study, given[0].case_id)["findings"]
            called = {call["finding"] for call in shown if arm == Arm.AIDED}
            means = {id_: 1 + 3 * (id_ in truth) + 2 * (id_ in called) for id_ in FINDINGS}
            scores = {
                id_: int(np.clip(round(self.rng.normal(means[id_], 1.5)), 1, 7))
                for id_ in enrolment.study.findings
            }
            rating.submit(given[0], scores, None)
            done += 1
        return done

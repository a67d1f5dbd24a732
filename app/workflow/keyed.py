"""What follows for keys' answers: their marks, the test on questions, and gold."""

from app.core import db
from app.gate import assessment, keys
from app.gate.answers import marks, standing, work
from app.gate.models import AnswerMark, QuestionStep
from app.gate.settings import GateSettings
from app.projects import members, settings
from app.quality import answer_gold, pausing
from app.questions import answers, following
from app.questions.models import Target
from app.reading import reads
from app.reading.models import AnswerKey
from app.work import leases
from app.work.models import Kind, Purpose
from ontology import When


def follow(event: object) -> None:
    match event:
        case reads.Submitted(read) if read.purpose in keys.USES:
            marks.follow_read(read)
        case answers.Submitted(answer) if answer.assignment.task.kind == Kind.KEYED:
            work.follow_answer(answer)
        case leases.Skipped(assignment) if assignment.task.kind == Kind.KEYED:
            target = db.session().get_one(Target, assignment.task.target_id)
            work.follow_skip(assignment, target.finding)
        case marks.Marked(mark) if mark.purpose != Purpose.PRACTICE:
            _follow_mark(mark)
        case keys.Changed(key):
            standing.follow_keys(key.case.project)
        case following.Finished(target):
            keys.follow_answers(target.case)
        case settings.Changed(project, GateSettings()):
            for member in members.everyone(project):
                if standing.is_barred(member):
                    standing.follow(member)


def _follow_mark(mark: AnswerMark) -> None:
    if mark.errors and (key := db.session().get(AnswerKey, mark.case_id)):
        answer_gold.review_key(key, mark.finding)
    match mark.purpose, mark.asked_when:
        case Purpose.GOLD, When.READ:
            pausing.reconsider(mark.member)
        case Purpose.GOLD, _:
            answer_gold.review(mark.member)
        case _, When.READ:
            assessment.follow_answers(mark)
        case _ if mark.step_id:
            standing.judge_again(db.session().get_one(QuestionStep, mark.step_id))
        case _:
            work.finish_if_answered(mark.member)

from datetime import timedelta

from flask import Flask

from app.cases import cases
from app.core import jobs
from app.core.access import Role
from app.projects import members
from app.projects.models import Member
from app.work import leases, routes, tasks
from app.work.models import Assignment
from app.work.purposes import ROLE


def _end_leases(member: Member, role: Role) -> None:
    purposes = [purpose for purpose in ROLE if ROLE[purpose] == role]
    leases.lapse(Assignment.member_id == member.id, Assignment.purpose.in_(purposes))


def install(app: Flask) -> None:
    app.extensions["admit_to_assignment"] = routes.admit
    app.register_blueprint(routes.api)
    cases.changed.connect(tasks.follow_case)
    members.role_removed.connect(_end_leases)
    jobs.every(app, timedelta(minutes=1), leases.lapse_expired)

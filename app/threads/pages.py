"""The list of threads, and one thread beside its images."""

from typing import Any

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from app.accounts import notices
from app.core import db
from app.core.access import May, allow
from app.core.api import from_form
from app.core.paging import paginate
from app.core.web import back, page_blueprint
from app.projects.models import Project
from app.projects.ontologies import versions
from app.threads import showing, threads
from app.threads.api import LISTING, THREAD, THREADS, NewMessage, NewQuestion, caller
from app.threads.models import Thread, Topic

pages = page_blueprint("threads", __name__)


@pages.get(THREADS)
@allow(May.VIEW_PROJECT)
def index(project: Project) -> ResponseReturnValue:
    here = notices.project_path(project, "/threads")
    notices.mark_seen(notices.unseen(g.user).filter_by(path=here))
    page = paginate(caller().threads().options(*LISTING))
    return render_template(
        "threads/index.html",
        page=page,
        threads=[showing.summary(caller(), each) for each in page.rows],
        tree=versions.tree(project),
        chosen=request.args.get("finding"),
    )


@pages.post(THREADS)
@allow(May.LABEL)
def ask(project: Project) -> ResponseReturnValue:
    form = from_form(NewQuestion)
    threads.begin(g.member, Topic.QUESTION, form.comment, finding=form.finding)
    return back("Your question is sent. You will get a notice when it has a reply.")


@pages.get(THREAD)
@allow(May.VIEW_PROJECT)
def show(project: Project, thread_id: int) -> ResponseReturnValue:
    thread = showing.opened(caller(), thread_id)
    finding = versions.tree(project)[thread["finding"]] if thread["finding"] else None
    return render_template("threads/thread.html", thread=thread, finding=finding)


@pages.post(THREAD)
@allow(May.VIEW_PROJECT)
def add_message(project: Project, thread_id: int) -> ResponseReturnValue:
    thread = threads.add_message(caller(), thread_id, from_form(NewMessage).comment)
    return back("Recorded." if thread.topic == Topic.URGENT else "Sent.")


@pages.post(f"{THREAD}/skip")
@allow(May.LABEL)
def skip(project: Project, thread_id: int) -> ResponseReturnValue:
    threads.give_up_for_reply(caller(), thread_id)
    return back("You have skipped the case.")


def card(project: Project, topic: Topic) -> dict[str, Any] | None:
    waiting = caller().to_answer().where(Thread.topic == topic, Thread.is_waiting)
    count = db.count(waiting)
    return {"count": count, "topic": topic} if count else None

from app.core import jobs


def test_a_manager_cancels_an_export(app, world, visit):
    app.extensions["enqueue"] = lambda *_: None
    jobs.run_here("inclusion", world.project.id)
    jobs.submit("erase-patient", world.project.id, patient=1)
    jobs.submit("pack-release", world.project.id, release=1)
    page = visit(world.member("manager", name="mia"), f"{world.pages}/jobs")
    assert "No worker takes short or bulk jobs" in page.inner_text("main")
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Cancel").click()
    page.get_by_text("Cancelled by mia").wait_for()
    assert page.get_by_role("button", name="Cancel").count() == 0

from app.cases import cases
from app.cases.models import Status
from app.core import jobs
from app.core.installation import current


def test_people_who_ask_for_the_same_zip_share_it(world):
    labellers = [world.member("labeller") for _ in range(3)]
    for case in (world.case(), world.case()):
        for labeller in labellers:
            world.read(labeller, case)
    jobs.run_here("freeze", world.project.id, name="one")
    people = [world.client(world.member("analyst")) for _ in range(3)]

    def ask(**options):
        path = f"{world.api}/releases/one/downloads"
        started = [(each, each.post(path, json=options).json["url"]) for each in people]
        world.run_jobs()
        (download,) = {each.get(url).json["result"]["download"] for each, url in started}
        assert people[-1].get(f"{path}/{download}").status_code == 200
        return download

    first = ask()
    assert ask() == first
    assert len(list(current().store.sizes("downloads"))) == 1
    assert ask(formats=["nifti"]) != first
    cases.set_status(case, Status.HELD, "A name shows.")
    assert ask() != first

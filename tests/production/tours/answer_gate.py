from tests.production.api_tour import file


def go(tour):
    manager, labeller = tour.manager, tour.labeller
    manager.get("question-coverage dashboard/questions dashboard/agreement dashboard/habits")
    key = next(key for key in manager("GET keys") if key["findings"] == ["acute_mca_infarct"])
    table = f"case,finding,side\n{key['case']},acute_mca_infarct,left"
    manager("POST key-answers", table=file(table))
    manager("POST readers/simulated-1/question-waiver", {"reason": "Known to us."})
    manager("POST analyses/release-answers", {"model": "simulated-model", "release": "first"})
    manager("POST analyses/answers", truth=file(table), predicted=file(table))
    practice = labeller("POST practice/questions/next")
    labeller(f"POST /assignments/{practice['assignment']}/skip", {"reason": "Later."})
    labeller("POST assessment/questions/next?after=0")

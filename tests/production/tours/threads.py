def go(tour):
    manager, labeller = tour.manager, tour.labeller
    work = labeller("POST next")
    pin = {"series": work["case"]["series"][0]["id"], "point": [0, 0, 0]}
    body = {"topic": "urgent", "comment": "An aneurysm.", "pin": pin}
    urgent = labeller(f"POST /assignments/{work['assignment']}/threads", body)
    manager.get("/my/bell /my/notices threads")
    shown = manager(f"GET threads/{urgent['id']}")
    manager(f"GET {shown['case']['series'][0]['url']}")
    manager(f"POST threads/{urgent['id']}/messages", {"comment": "The ward was told."})
    labeller("POST threads", {"comment": "Does a thin rim count?"})

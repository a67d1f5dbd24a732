def go(tour):
    manager, simulated = tour.manager, "models/simulated-model"
    manager("POST models/begun/training", {"release": "first", "folds": 1, "steps": 1})
    manager("GET models/begun/training")
    manager("DELETE models/begun/jobs")
    for help_ in ("batch", "label-errors"):
        manager(f"POST {simulated}/{help_}", {"cases": 1})
    manager(f"DELETE {simulated}/jobs")
    manager(f"GET {simulated}/label-errors")
    manager("GET prefilled-masks")

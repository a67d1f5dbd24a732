def go(tour):
    window = {"name": "Posterior fossa", "width": 120, "centre": 40}
    tour.labeller("PATCH /me/viewing", {"layout": "planes", "add_window": window})
    tour.labeller("GET viewing")
    tour.manager(f"GET cases/{tour.tested}/model-masks")

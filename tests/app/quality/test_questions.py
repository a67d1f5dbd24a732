import pytest

from tests.questioning import GRADE, SACS, SHIFT, Answerers, diameter, tree

ONE, OTHER, FALSE = (
    diameter(at, 6, artery="mca") for at in ((1, 10, 10), (4, 30, 36), (2, 30, 10))
)


def test_progress_agreement_and_each_reader_s_habits(app):
    team = Answerers(app, tree(bleed=[SHIFT | {"tolerance": 5}, GRADE, SACS | {"when": "read"}]))
    for number, truth in enumerate((5, 10, 15, 20, 25, 30)):
        noise = 0.1 * (-1) ** number
        team.read_by_all(
            "bleed",
            {"shift": truth + noise, "fisher": "2", "sacs": [ONE, OTHER]},
            {
                "shift": truth - noise,
                "fisher": "2",
                "sacs": [ONE, OTHER, FALSE][: 2 + (number < 3)],
            },
            {"shift": truth + 3, "fisher": "3", "sacs": [ONE]},
        )

    def table(name):
        return team.manager.get(f"{team.world.api}/dashboard/{name}").json

    assert next((row["name"], row["positives"]) for row in table("questions")) == (
        "Bleed: Shift",
        6,
    )
    limits = next(row for row in table("agreement") if row["measure"] == "Limits of agreement")
    assert limits["high"] == pytest.approx(1.96 * (2 * (6 + 0.02) / 2) ** 0.5)
    habits = {(r["reader"], r["question"], r["measure"]): r["value"] for r in table("habits")}
    first, eager, high = (reader.name for reader in team.readers)
    assert habits[high, "shift", "Bias (mm)"] - habits[
        first, "shift", "Bias (mm)"
    ] == pytest.approx(3, abs=0.5)
    assert habits[high, "fisher", "Grades above others"] == 1
    assert [habits[who, "sacs", "Lesion sensitivity"] for who in (first, high)] == [1, 0.5]
    assert [habits[who, "sacs", "Lone marks a case"] for who in (first, eager)] == [0, 0.5]
    pages = f"{team.world.pages}/dashboard"
    assert "Weighted kappa" in team.manager.get(f"{pages}/questions").text
    assert "Spread (mm)" in team.manager.get(f"{pages}/readers/{team.readers[0].id}").text

"""Answers to whatever a page is asked. Readers mostly agree, and sometimes cannot tell."""

from tests.localising import block

#: In `tests.localising.brain()`.
PLACES = ([50.0, -5.0, 2.0], [70.0, 10.0, -6.0])


def _one(rng, question):
    options, is_usual = [each["value"] for each in question["options"]], rng.random() < 0.8
    match question["editor"]:
        case "one":
            return options[0] if is_usual else rng.choice(options)
        case "several":
            return options[: 1 if is_usual else rng.randrange(len(options))]
        case "number":
            return 5 if is_usual else rng.randrange(40)
        case "slice":
            return 2 if is_usual else rng.randrange(6)
        case "mask":
            return block(34 if is_usual else 39).runs.tolist()
    return [
        {
            "points": [[x - 3, y, z], [x + 3, y, z]],
            "answers": some_answers(rng, question["questions"]),
        }
        for x, y, z in PLACES[: 1 if is_usual else rng.randrange(3)]
    ]


def some_answers(rng, questions):
    answers = {}
    for each in questions:
        if each["depends_on"] is None or answers.get(each["depends_on"]) in each["if_answer"]:
            answers[each["id"]] = None if rng.random() < 0.05 else _one(rng, each)
    return answers

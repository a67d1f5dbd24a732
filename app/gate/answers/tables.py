"""Keys' answers as a table: `case`, `finding`, `question` and `answer`."""

from collections import defaultdict
from pathlib import Path
from typing import IO, Any

from app.cases.matching import match_cases
from app.core import db
from app.gate import keys
from app.gate.answers import keys as answer_keys
from app.gate.key_tables import MOST_ROWS
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import kinds
from app.questions.context import Context
from app.questions.kinds import together
from app.reading.models import AnswerKey
from app.work import disclosures
from radquorum.errors import InputError


def read(
    project: Project,
    source: Path | IO[bytes],
    name: str | None = None,
    *,
    user_id: int | None = None,
) -> int:
    """Add answers to keys that exist, once every row has been checked. Returns how many keys."""
    from radquorum.evaluation.answers.tables import by_question, open_answers, question_named

    table, tree = open_answers(source, name), versions.tree(project)
    if len(table) > MOST_ROWS:
        raise InputError(f"{table.name} has {len(table):,} rows; the most is {MOST_ROWS:,}.")
    table.text("finding")
    matched = match_cases(project, table.text("case"))
    given = defaultdict[AnswerKey, dict[str, dict[str, Any]]](lambda: defaultdict(dict))
    for (named, asked), rows in by_question(table).items():
        for at, (row, cells) in enumerate(rows.records()):
            if cells["answer"] is None:
                continue
            key = db.session().get(AnswerKey, matched.get(cells["case"] or "", 0))
            if key is None or key.is_retired or key.asked_id is None:
                raise rows.error(at, "case", "has no key in use. Give it its findings first.")
            try:
                finding = tree.resolve(named)
                if (question := question_named(tree, finding, asked)) is None:
                    raise InputError(f"{tree[finding].name} has no question {asked[:100]!r}.")
                if question.id in given[key][finding]:
                    raise InputError("An earlier row answers this too. Keep one of them.")
                given[key][finding][question.id] = answer = kinds.of(question).parse(
                    cells["answer"]
                )
                kinds.of(question).check(answer, Context(key.case))
            except InputError as error:
                raise InputError(f"{table.name}, row {row}: {error}") from error
    checked = {key: _with_the_rest(key, answers, table.name) for key, answers in given.items()}
    if user_id is not None:
        disclosures.record(user_id, [key.case_id for key in checked])
    for key, answers in checked.items():
        keys.correct_answers(key, answers)
    return len(checked)


def _with_the_rest(key: AnswerKey, given: answer_keys.Answers, table: str) -> answer_keys.Answers:
    """What the table does not answer stays, such as a mask that was painted on the key's page."""
    tree, known, context = (
        versions.tree(key.case.project),
        answer_keys.of_key(key),
        Context(key.case),
    )
    merged = {}
    try:
        keys.require_curatable(key.case, key.purpose)
        for finding, answers in given.items():
            answer_keys.require_present(tree, key.present, finding)
            merged[finding] = together.check(
                tree[finding].asked, answers, context, whole=False, defaults=known.get(finding)
            )
    except InputError as error:
        raise InputError(f"{table}, case {key.case.name}: {error}") from error
    return merged

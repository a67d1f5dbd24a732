"""The texts that come with a study: report, question, descriptions, and the team's own fields."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import load_only

from app.cases import identity
from app.cases.field_models import FieldValue, text_name
from app.cases.identity import Rules
from app.cases.models import Case, Series, Status
from app.cases.text_models import RareWord, WithheldText
from app.core import db

FIELDS = ("report", "question")
#: Stands for a description, which the viewer needs to name a series, or for a field's value.
WITHHELD_DESCRIPTION = "[withheld]"
WITHHELD = (
    "{case}'s {field} is kept from readers: it is in {script} script, and the patient's name is "
    "not known in that script. Give the name, as the text spells it, in a column patient_name or "
    "under Names in reports."
)


class Checked(NamedTuple):
    """A scrubbed text, the first script that stops it being shown, and its rare words."""

    text: str
    script: str | None
    rare: dict[str, bool]


def check(rules: Rules, text: str) -> Checked:
    if not text:
        return Checked("", None, {})
    text, _, rare = rules.examine(text)
    script = next(iter(rules.unchecked_scripts(text)), None)
    return Checked(text, script, {} if script else rare)


def is_marked(rules: Rules, number: float) -> bool:
    """Whether a field's number is one of its patient's identifiers, or has been struck."""
    digits = f"{abs(number):.0f}"
    return number.is_integer() and identity.scrubber().strike(digits, rules.marks) != digits


class Texts:
    """Those of a few cases of one project. Change them inside `db.writing()`."""

    def __init__(
        self, cases: Sequence[Case], checker: Callable[[Rules, str], Checked] = check
    ) -> None:
        session, ids = db.session(), [case.id for case in cases]
        self._checker, self._rules = checker, identity.rules_of(cases)
        withheld = session.scalars(select(WithheldText).where(WithheldText.case_id.in_(ids)))
        self._withheld = {(row.case_id, row.field): row for row in withheld}
        self._series: dict[int, dict[str, Series]] = defaultdict(dict)
        query = select(Series).options(load_only(Series.case_id, Series.description))
        for series in session.scalars(query.where(Series.case_id.in_(ids))):
            self._series[series.case_id][f"series {series.id}"] = series
        self._values: dict[int, dict[str, FieldValue]] = defaultdict(dict)
        for value in session.scalars(select(FieldValue).where(FieldValue.case_id.in_(ids))):
            self._values[value.case_id][text_name(value.field_id)] = value

    def shown(self, case: Case) -> dict[str, str]:
        found = {field: getattr(case, field) for field in FIELDS}
        found |= {field: each.text for field, each in self._values[case.id].items() if each.text}
        return found | {field: each.description for field, each in self._series[case.id].items()}

    def of(self, case: Case) -> dict[str, str]:
        """By field, whether shown or withheld."""
        return {
            field: row.text if (row := self._withheld.get((case.id, field))) else text
            for field, text in self.shown(case).items()
        }

    def set_value(
        self, case: Case, field_id: int, value: str | float, texts: dict[str, Checked]
    ) -> bool:
        """Give a team's field its value, and say whether nothing was struck from it.

        A text is added to the case's `texts`, which must then go to `store`.
        """
        if not isinstance(value, str) and is_marked(self._rules[case.patient_id], value):
            return False
        values, name = self._values[case.id], text_name(field_id)
        if name not in values:
            values[name] = FieldValue(case_id=case.id, field_id=field_id)
            db.session().add(values[name])
        if isinstance(value, str):
            texts[name] = self.checked(case, value)
            return texts[name].text == value
        values[name].number = value
        return True

    def checked(self, case: Case, text: str) -> Checked:
        return self._checker(self._rules[case.patient_id], text)

    def rescrubbed(self, case: Case) -> dict[str, Checked]:
        return {field: self.checked(case, text) for field, text in self.of(case).items()}

    def store(self, changes: dict[Case, dict[str, Checked]]) -> None:
        """Each case comes with all of its fields."""
        session, rare = db.session(), []
        for case, fields in changes.items():
            words: dict[str, bool] = {}
            for field, checked in fields.items():
                self._put(case, field, checked)
                words |= {
                    word: words.get(word) or capital for word, capital in checked.rare.items()
                }
            for value in self._values[case.id].values():
                if value.number and is_marked(self._rules[case.patient_id], value.number):
                    session.delete(value)
            owner = {"case_id": case.id, "project_id": case.project_id}
            rare += [owner | {"word": word, "has_capital": each} for word, each in words.items()]
        session.execute(delete(RareWord).where(RareWord.case_id.in_(case.id for case in changes)))
        if rare:
            session.execute(insert(RareWord), rare)

    def _put(self, case: Case, field: str, checked: Checked) -> None:
        session, row = db.session(), self._withheld.get((case.id, field))
        if checked.script:
            row = self._withheld[case.id, field] = row or WithheldText(case_id=case.id, field=field)
            row.script, row.text = checked.script, checked.text
            session.add(row)
        elif row:
            session.delete(self._withheld.pop((case.id, field)))
        text = WITHHELD_DESCRIPTION if checked.script else checked.text
        if field in FIELDS:
            setattr(case, field, "" if checked.script else text)
        elif value := self._values[case.id].get(field):
            value.text = text
        else:
            self._series[case.id][field].description = text


def rescrub(cases: Sequence[Case]) -> None:
    """Bring their texts into line with all that is now known, and show those that can be."""
    cases = [case for case in cases if case.status != Status.ERASED]
    with db.writing():
        texts = Texts(cases)
        texts.store({case: texts.rescrubbed(case) for case in cases})


def admit(case: Case) -> None:
    """After filing a study: check its descriptions, and whatever waited for its patient's name."""
    waiting = select(Case).join(WithheldText).where(Case.patient_id == case.patient_id)
    rescrub(list({case, *db.session().scalars(waiting)}))


def guard(case: Case) -> Callable[[str], str]:
    """What a stored text of this patient passes through on its way to anyone's screen.

    After an upgrade or a bulk strike, a job takes some minutes to reach every stored text.
    """
    if identity.words_of(case.project_id).is_applied:
        return str
    rules = identity.rules_of([case])[case.patient_id]

    def shown(text: str) -> str:
        checked = check(rules, text)
        return "" if checked.script else checked.text

    return shown

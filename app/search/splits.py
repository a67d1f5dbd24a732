"""Cases' splits: what `releases.cohort` works out, from the marks that it leaves on patients."""

from functools import cached_property

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import aliased

from app.cases.models import Case, Patient, Split, Status, Use
from app.projects.models import Project
from app.reading.panels import PanelSettings
from app.releases.models import ChosenCase
from app.releases.settings import SplitSettings
from app.search.case_ids import Flags, Ids, are_in
from app.search.conditions import Tally, spelt
from app.work.models import Kind, Task

NAMES = ("train", "test", "external")
_chosen_case = aliased(Case)


class Splits:
    """Each property has a flag for each case."""

    def __init__(self, project: Project, case_ids: Ids, tally: Tally | None) -> None:
        self._project, self._ids, self._tally = project, case_ids, tally
        self._chosen = select(ChosenCase.case_id).filter_by(project_id=project.id)

    def _marked(self, *splits: Split) -> Flags:
        # With the sum, SQLite goes through the patients in order, and not by their names' hashes.
        query = select(Case.id).join(Patient).where(Patient.project_id + 0 == self._project.id)
        return are_in(self._ids, query.where(Patient.split.in_(splits)))

    @cached_property
    def _kept(self) -> Flags:
        return self._marked(Split.TEST, Split.EXTERNAL)

    @cached_property
    def _of_tested_patient(self) -> Flags:
        tested = select(_chosen_case.patient_id).where(_chosen_case.id.in_(self._chosen))
        return are_in(self._ids, select(Case.id).where(Case.patient_id.in_(tested)))

    @cached_property
    def _held_out(self) -> Flags:
        if not (held_out := SplitSettings.of(self._project).held_out):
            return np.zeros(len(self._ids), bool)
        sites = (self._tally or Tally.of(self._project)).sites
        return are_in(self._ids, select(Case.id).where(spelt(Case.site, sites, held_out)))

    @cached_property
    def _usable(self) -> Flags:
        unusable = Case.status.not_in((Status.READY, Status.NO_IMAGES)) | (Case.use != Use.LIVE)
        return ~are_in(self._ids, select(Case.id).where(unusable))

    @cached_property
    def _read(self) -> Flags:
        panels = select(Task.case_id).filter_by(project_id=self._project.id, kind=Kind.PANEL)
        short = panels.where(Task.done < PanelSettings.of(self._project).reads)
        return self._usable & ~are_in(self._ids, short)

    @property
    def reserved(self) -> Flags:
        return self._kept & ~self._of_tested_patient

    @property
    def train(self) -> Flags:
        return self._read & ~self._held_out & ~self._kept

    @property
    def test(self) -> Flags:
        return self._usable & are_in(self._ids, self._chosen)

    @property
    def external(self) -> Flags:
        if not self._held_out.any():
            return self._held_out
        is_free = ~self._marked(Split.TRAINING) & ~self._of_tested_patient
        return self._read & self._held_out & is_free

    def names(self) -> list[str | None]:
        found = np.full(len(self._ids), None, object)
        for name in NAMES:
            found[getattr(self, name)] = name
        return list(found)

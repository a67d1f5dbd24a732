"""Store a study's series and file it as a case, keeping only what the allow-list names."""

from dataclasses import asdict
from functools import partial
from typing import Any, Literal

from sqlalchemy import select
from sqlalchemy.orm import undefer

from app.cases import aliases, cases, identity, mentions, patients, rescrubbing, rules, texts
from app.cases.models import Alias, Case, Origin, Series, Status
from app.cases.primary import Candidate
from app.cases.scrubbing import MAX_AGE, without_codes
from app.cases.settings import PrimarySettings
from app.cases.waiting import Waiting
from app.core import db
from app.core.installation import current
from app.imaging.geometry import Geometry
from app.imaging.notices import Kind, Notice
from app.imaging.series import SeriesImages
from app.imaging.stored import pixel_digest
from app.imaging.studies import StudyImages
from app.imaging.survey import StudyFiles
from app.projects.models import Project
from radquorum.voxels.reader import stem_of

Outcome = Literal["new", "updated", "unchanged"]

MAX_DESCRIPTION = 120
UNFINISHED = "Its import has not finished. If that was stopped, run it again."
IN_PARTS = "This is another part of a series that came earlier. Import the whole series at once."
SAME_PIXELS = "These images are already there, as {case}, perhaps under another name."
SEVERAL_UIDS = (
    "Each of its {count} series has a study UID of its own. Their headers show one study, so they "
    "are one case."
)
DOUBTFUL = (
    "It may belong to a case that has reads and no images, but not clearly, so it is a new case."
)


class Filing:
    """One study on its way in. What there is to say about it joins `study.notices`."""

    def __init__(self, project: Project, files: StudyFiles, study: StudyImages) -> None:
        self.project, self.project_id = project, project.id
        self.files, self.study, self.header = files, study, study.header
        self.uids, self.keys = [self.header.uid, *files.other_uids], aliases.AliasKeys(project.id)
        self.wanted = PrimarySettings.of(project)
        self.names = files.names()
        self.digests = [pixel_digest(each.data, each.index) for each in study.series]
        self.hashes = [identity.hashed(project.id, "study", *each) for each in self._known_as()]
        self.study_hash = self.hashes[0]
        self.aliases = [self.keys.study(each) for each in self.hashes]
        self.scrubber = identity.scrubber()
        self.marks = identity.header_marks(self.header)

    def _say(self, kind: Kind, message: str) -> None:
        self.study.notices.append(Notice(kind, self.study.series[0].name, message))

    def _known_as(self) -> list[tuple[str, ...]]:
        """What the study is filed under, and then whatever else it may have been filed under."""
        if self.files.has_uid:
            return [(uid, self.header.patient_id) for uid in self.uids]
        names = [stem_of(each.name.rpartition("/")[2]) or "" for each in self.study.series]
        return [
            *([self.files.session] if self.files.session else []),
            *(("", self.header.patient_id, digest) for digest in self.digests),
            *zip(names, self.digests, strict=True),
        ]

    def _filed(self) -> list[Case]:
        """The cases that have this study's images. An erased one comes first."""
        session, query = db.session(), select(Case).join(Origin)
        found = list(session.scalars(query.where(Origin.study_hash.in_(self.hashes))))
        aliased = select(Case).join(Alias, Alias.case_id == Case.id)
        found += session.scalars(aliased.where(Alias.hash.in_(self.aliases)))
        if not (found or self.files.has_uid):
            query = query.join(Series, Series.case_id == Case.id).where(
                Series.digest.in_(self.digests), Series.source.is_(None)
            )
            patient = patients.id_hash(self.project_id, self.header.patient_id)
            found = [
                case
                for case, other in session.execute(query.add_columns(Origin.header_id))
                if case.project_id == self.project_id
                if None in (patient, other) or patient == other
            ]
        return sorted(set(found), key=lambda case: (case.status != Status.ERASED, case.id))

    def _stored(self, filed: list[Case]) -> list[Series]:
        if not filed:
            return []
        # A series that a manager left out is still known, so that it does not come in again.
        query = select(Series).where(Series.case_id.in_([case.id for case in filed]))
        query = query.where(~Series.superseded | Series.doubt.is_not(None))
        return list(db.session().scalars(query.options(undefer(Series.source))))

    def _news(self, stored: list[Series]) -> list[tuple[SeriesImages, str]]:
        pairs = zip(self.study.series, self.digests, strict=True)
        return [pair for pair in pairs if not any(_holds(old, *pair) for old in stored)]

    def _key(self, series: SeriesImages, digest: str) -> str:
        """The same on every attempt, so that an interrupted import leaves nothing behind."""
        parts = self.study_hash, series.header.uid, series.part, digest, series.index.offsets
        token = identity.hashed(self.project_id, "series", *parts)
        return f"series/{token[:2]}/{token}"

    def file(self, waiting: Waiting) -> tuple[int, Outcome] | None:
        """The case's id, and what became of it."""
        filed = self._filed()
        if self._stays_out(filed):
            return None
        keys = {self._key(*new): new[0] for new in self._news(self._stored(filed))}
        for key, series in keys.items():
            current().store.put(key, series.data)
        with db.writing() as session:
            filed = self._filed()
            if self._stays_out(filed):
                for key in keys:
                    db.after_commit(partial(current().store.delete, key))
                return None
            case = filed[0] if filed else self._open_case(waiting)
            origin, stored = identity.origin_of(case), self._stored(filed)
            self._add_marks(case, origin)
            news = self._news(stored)
            self._note_missing(origin, stored)
            for series, digest in news:
                self._add(case, origin, series, digest, stored)
            session.flush()
            if news:
                texts.admit(case)
            rules.choose_primary(case)
            # Series that came one by one are separate cases already, and keep their own names.
            if len(filed) < 2 or not self.files.other_uids:
                self._remember(case)
        if self.files.other_uids and not filed:
            self._say("note", SEVERAL_UIDS.format(count=len(self.uids)))
        if filed and not news and not self.files.has_uid:
            self._say("note", SAME_PIXELS.format(case=case.name))
        return case.id, "new" if not filed else "updated" if news else "unchanged"

    def _add_marks(self, case: Case, origin: Origin) -> None:
        """A name that is new for this patient may stand in the texts of their earlier studies."""
        is_earlier = (Case.status != Status.IMPORTING) | (Case.report != "")
        earlier = select(Case).where(Case.patient_id == case.patient_id, is_earlier)
        has_earlier = db.session().scalar(select(earlier.exists()))
        is_news = has_earlier and without_codes(self.marks) - identity.names_of(case.patient_id)
        origin.marks = tuple(self.marks.union(origin.marks))
        if is_news:
            rescrubbing.at_once(db.session().scalars(earlier).all())

    def _stays_out(self, filed: list[Case]) -> bool:
        """Whether it is an erased patient's. Its names then join theirs, as keyed hashes."""
        origin = Origin(**patients.describe(self.project_id, self.header))
        case = filed[0] if filed else patients.erased_as(origin)
        if case is None or case.status != Status.ERASED:
            return False
        self._remember(case)
        self.study.notices[:] = [Notice("left_out", mentions.STRUCK, patients.STAYS_OUT)]
        return True

    def _remember(self, case: Case) -> None:
        keys, header = self.keys, self.header
        found_by = keys.of_files(self.names)
        found_by |= {keys.uid(uid) for uid in self.uids if uid}
        found_by.update(self.aliases if self.files.other_uids else ())
        found_by |= {keys.accession(header.accession)} if header.accession else set()
        # Otherwise the next import must look at these files again.
        if self.study.sound and self.files.recognisable:
            found_by.add(keys.file_set(self.files.key, self.files.fingerprint))
        aliases.add(case.id, found_by)

    def _open_case(self, waiting: Waiting) -> Case:
        session, header = db.session(), self.header
        fields = patients.describe(self.project_id, header)
        waiting_id, doubtful = waiting.find(self.files, header)
        case = session.get(Case, waiting_id) if waiting_id else None
        if doubtful or (case and case.status != Status.NO_IMAGES):
            case = None
            self._say("note", DOUBTFUL)
        similar = patients.possible_matches(Origin(**fields))
        if case is None or fields["header_id"]:
            patient, conflict = patients.from_header(self.project_id, Origin(**fields))
            if conflict:
                self._say("note", patients.CONFLICT)
            elif similar and not patients.cases_of(patient.id):
                self._say("note", patients.OTHER_SITE)
        if case is None:
            case = Case(project=self.project, patient=patient, name=cases.pseudonym("C"))
            case.status = Status.IMPORTING
            session.add(case)
            session.flush()
        else:
            if fields["header_id"] and (warning := patients.join(case, patient)):
                self._say("failed", warning)
            self._adopt(case)
        case.status, case.status_note = Status.IMPORTING, UNFINISHED
        is_first = len(patients.cases_of(case.patient_id)) == 1
        if is_first and any(other.case.status == Status.ERASED for other in similar):
            cases.set_status(case, Status.HELD, patients.MAY_BE_ERASED)
        origin = identity.origin_of(case)
        for name, value in fields.items():
            setattr(origin, name, value)
        origin.study_hash = self.study_hash
        origin.source = (origin.source or {}) | {"study_uid": header.uid, "files": self.names[:20]}
        if header.institution:
            origin.institution = identity.site_pseudonym(self.project_id, header.institution)
        case.site, case.sex = case.site or origin.institution, case.sex or origin.sex
        if case.age is None and header.age is not None:
            case.age = min(header.age, MAX_AGE)
        if header.study_date:
            case.day = identity.shifted_day(header.study_date, case.patient)
        return case

    def _adopt(self, case: Case) -> None:
        case.frozen = None
        if self.scrubber.strike(case.name, self.marks) != case.name:
            # What looked like a serial number turns out to be an identifier.
            case.name = cases.pseudonym("C")
        self._say("note", f"These are now the images of {case.name}, which had only reads.")

    def _uid_hash(self, uid: str) -> str:
        return identity.hashed(self.project_id, "series uid", uid)

    def _note_missing(self, origin: Origin, stored: list[Series]) -> None:
        whole = {each.header.uid for each in self.study.series}
        had = {old.source["series_uid"] for old in stored if old.source}
        mended = {self._uid_hash(uid) for uid in whole - had}
        origin.missing = {
            key: rank for key, rank in origin.missing.items() if key not in mended
        } | {
            self._uid_hash(header.uid): asdict(Candidate.of(header, geometry, self.wanted))
            for header, geometry in self.study.refused
            if header.uid not in had
        }

    def _add(
        self, case: Case, origin: Origin, new: SeriesImages, digest: str, stored: list[Series]
    ) -> None:
        header = new.header
        lesser = new.fragment or (header.modality == "CT" and not new.hounsfield)
        rank = Candidate.of(header, new.index.geometry, self.wanted, lesser=lesser)
        uid_hash, doubted = self._uid_hash(header.uid), None
        for old in stored:
            if _is_mended_by(old, new, digest):
                old.superseded = True
                continue
            if not (old.source and new.instances) or old.source["series_uid"] != header.uid:
                continue
            if _instances(old) < set(new.instances):
                origin.missing = {key: v for key, v in origin.missing.items() if key != uid_hash}
                old.superseded = not (case.frozen and old.id == case.primary_series_id)
                case.primary_chosen &= old.id != case.primary_series_id
                doubted = old
            elif not new.fragment and _continues(
                Geometry.from_dict(old.index["geometry"]), new.index.geometry
            ):
                whole = asdict(rank) | {"length_mm": 1e4, "preferences": []}
                origin.missing = origin.missing | {uid_hash: whole}
                self.study.notices.append(Notice("failed", new.name, IN_PARTS))
                doubted = old
        if doubted and case.frozen and doubted.id == case.primary_series_id:
            note = "Readers were shown only part of its primary series: more of it came later."
            if not case.status_chosen or case.status == Status.READY:
                cases.set_status(case, Status.HELD, note)
            self._say("failed", f"{case.name} is held. {note}")
        description = header.description or new.index.geometry.plane.capitalize()
        series = Series(
            case=case,
            description=self._scrubbed(description) + (f" ({new.part + 1})" if new.part else ""),
            modality=header.modality,
            key=self._key(new, digest),
            index=new.index.to_dict(),
            digest=digest,
            doubt=new.doubt,
            traits={
                "rank": asdict(rank),
                "scanner": self._scrubbed(header.scanner) or None,
                "hounsfield": new.hounsfield,
                "window": header.window if new.hounsfield else new.window,
            },
            source=self._source(new) if new.instances else None,
        )
        db.session().add(series)
        if series.doubt:
            message = f"{series.doubt} Look at the series in {case.name}, and release it if sound."
            self.study.notices.append(Notice("held", new.name, message))

    def _scrubbed(self, text: str) -> str:
        return self.scrubber.strike(text[:1000], self.marks)[:MAX_DESCRIPTION]

    def _source(self, series: SeriesImages) -> dict[str, Any]:
        return {
            "study_uid": series.header.study_uid or self.header.uid,
            "series_uid": series.header.uid,
            "frame_of_reference_uid": series.header.frame_of_reference,
            "sop_class_uid": series.header.sop_class,
            "instances": series.instances,
        }


def _instances(series: Series) -> set[tuple[str, int]]:
    return {(uid, frame) for uid, frame in (series.source or {}).get("instances", ())}


def _covers(old: Series, new: SeriesImages, digest: str) -> bool:
    if old.source and new.instances and old.source["series_uid"] != new.header.uid:
        return False
    return old.digest == digest or (bool(new.instances) and _instances(old) >= set(new.instances))


def _is_mended_by(old: Series, new: SeriesImages, digest: str) -> bool:
    """Whether a held series has come again whole, with nothing left to doubt."""
    is_held = bool(old.doubt) and not old.superseded
    whole = len(new) == len(old.index["slopes"])
    return is_held and whole and not new.doubt and _covers(old, new, digest)


def _holds(old: Series, new: SeriesImages, digest: str) -> bool:
    """Whether a stored series has all of a new one."""
    return _covers(old, new, digest) and not _is_mended_by(old, new, digest)


def _continues(one: Geometry, other: Geometry) -> bool:
    """Whether two stacks of one series are its parts, and not two scans of the same stretch."""
    if abs(one.normal @ other.normal - 1) > 1e-3:
        return False
    overlap = min(one.heights[-1], other.heights[-1]) - max(one.heights[0], other.heights[0])
    return bool(overlap < 0.8 * min(one.gaps.sum(), other.gaps.sum()))

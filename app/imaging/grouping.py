"""After the survey: gather into one study the files that no study UID holds together."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from app.imaging import bids, dicom, limits
from app.imaging.errors import ImageError
from app.imaging.notices import Notice
from app.imaging.sources import Opener, Source
from app.imaging.survey import Session, StudyFiles, mark_of
from radquorum.voxels.reader import DATA_ENDINGS

#: Fewer files than this, each with a study UID of its own, may well be separate studies.
FEWEST_SCRAMBLED = 3


def is_companion(name: str) -> bool:
    """Whether a file serves another, as a sidecar or by holding a header's voxels."""
    return name.lower().endswith((".json", *DATA_ENDINGS))


def gather(
    studies: Iterable[StudyFiles], companions: dict[str, Source]
) -> tuple[list[StudyFiles], list[Notice]]:
    """The studies, and a notice for each companion that serves none of them."""
    found = _merged(list(studies), _scrambled_with, _are_one_scrambled_study, _without_uid)
    found = _merged(found, _visit_across_folders, _are_series_of_one_study, _without_uid)
    found = _merged(found, _linked_visit, _are_single_series_of_one_study, _under_every_uid)
    found = _sessions(found, companions)
    used: set[str] = set()
    for files in found:
        files.companions = {name: companions[name] for name in files.wanted if name in companions}
        used |= files.companions.keys()
    return found, [
        Notice("left_out", name, dicom.NOT_AN_IMAGE) for name in companions if name not in used
    ]


def _merged(
    studies: list[StudyFiles],
    key: Callable[[StudyFiles], Hashable | None],
    are_one: Callable[[list[StudyFiles]], bool],
    name: Callable[[StudyFiles, list[StudyFiles]], None],
) -> list[StudyFiles]:
    groups = defaultdict(list)
    for number, files in enumerate(studies):
        groups[key(files) or number].append(files)
    merged = []
    for first, *others in groups.values():
        if others and are_one([first, *others]):
            for other in others:
                first.merge(other)
            name(first, others)
            first.among_others = False
            others = []
        merged += [first, *others]
    return merged


def _without_uid(files: StudyFiles, _others: list[StudyFiles]) -> None:
    files.has_uid = files.recognisable = False


def _under_every_uid(files: StudyFiles, others: list[StudyFiles]) -> None:
    files.other_uids = [other.key[0] for other in others]


def _scrambled_with(files: StudyFiles) -> Hashable | None:
    visit = files.visit
    return (visit.folder, visit.mark) if visit and visit.one_slice and files.count == 1 else None


def _are_one_scrambled_study(group: list[StudyFiles]) -> bool:
    """Single slices of different people, under one anonymous header, repeat their numbers."""
    numbers = [(*files.series, files.visit.instance) for files in group if files.visit]
    given = [each for each in numbers if each[-1] is not None]
    return len(group) >= FEWEST_SCRAMBLED and len(set(given)) == len(given)


def _visit_across_folders(files: StudyFiles) -> Hashable | None:
    visit = files.visit
    if files.has_uid or not (visit and visit.telling):
        return None
    return visit.folder.rpartition("/")[0], visit.mark


def _are_series_of_one_study(group: list[StudyFiles]) -> bool:
    numbers = [number for files in group for number in files.series]
    return None not in numbers and len(set(numbers)) == len(numbers)


def _linked_visit(files: StudyFiles) -> Hashable | None:
    visit = files.visit
    return (visit.mark, visit.link) if files.has_uid and visit and visit.link else None


def _are_single_series_of_one_study(group: list[StudyFiles]) -> bool:
    """Two real studies of one visit have several series each, or repeat their numbers."""
    return all(len(files.series) == 1 for files in group) and _are_series_of_one_study(group)


def _sessions(studies: list[StudyFiles], companions: dict[str, Source]) -> list[StudyFiles]:
    """Make one study of each BIDS session's files."""
    kept, data_sets = [], {}
    sessions: dict[tuple[str, str, str], StudyFiles] = {}
    for files in studies:
        name = bids.parse_name(next(files.sources()).name) if files.voxel_files else None
        if name is None or name.modality is None:
            kept.append(files)
        elif (session := sessions.setdefault(name[:3], files)) is not files:
            session.merge(files)
        else:
            if (subject := name[:2]) not in data_sets:
                # With no description, a subject's label means something in this folder only.
                data_sets[subject] = _data_set(name.root, companions) or files.key[1]
            files.session = Session(data_sets[subject], name.subject, name.session)
            kept.append(files)
    return kept


def _data_set(root: str, companions: dict[str, Source]) -> str | None:
    """What tells a BIDS data set from others, in which the same labels are other people."""
    if (description := companions.get(f"{root}/{bids.DESCRIPTION}".lstrip("/"))) is None:
        return None
    try:
        with Opener() as opener, opener.open(description) as stream:
            described = stream.read(limits.MAX_SIDECAR_BYTES)
    except ImageError:
        return None
    return f"{mark_of(root.rpartition('/')[2] + described.hex()):x}"

"""Both passes of an import, without a database."""

from dataclasses import dataclass

from app.imaging.grouping import gather, is_companion
from app.imaging.sources import Opener, Source, as_roots, find_sources
from app.imaging.stored import decode_series
from app.imaging.studies import read_study
from app.imaging.survey import Batch, survey_batch


@dataclass
class Found:
    studies: list
    notices: list

    @property
    def series(self):
        return [series for study in self.studies for series in study.series]

    @property
    def volumes(self):
        return [decode_series(series.data, series.index) for series in self.series]

    def said(self, kind):
        """The messages of one kind, by the last part of the file's name."""
        return {n.name.rpartition("/")[2]: n.message for n in self.notices if n.kind == kind}


def read(*paths):
    found = list(find_sources(as_roots(paths)))
    with Opener() as opener:
        sources = [each for each in found if isinstance(each, Source)]
        companions = {each.name: each for each in sources if is_companion(each.name)}
        batch = Batch([each for each in sources if each.name not in companions])
        files, notices = survey_batch(batch, opener)
        files, unused = gather(files, companions)
        studies = [read_study(each, opener) for each in files]
    notices += unused + [each for each in found if not isinstance(each, Source)]
    return Found(studies, notices + [notice for study in studies for notice in study.notices])


def read_nifti(path):
    (volume,) = read(path).volumes
    return volume

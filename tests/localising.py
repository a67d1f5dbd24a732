"""Short ways to make positive findings, and to localise them through the API."""

from functools import cached_property

import numpy as np

from app.decisions import decisions
from app.decisions.models import Verdict
from app.imaging.geometry import Geometry
from app.imaging.masks.dicom_series import SeriesIdentity
from app.imaging.masks.mask import Mask
from app.imaging.masks.seg import Segment, write_seg
from app.imaging.volume import Volume
from app.questions import fusing
from tests.dicom_files import uid

# The first two take a side and a mask.
BLEED, CLOT = "acute_subdural_haematoma", "acute_intraparenchymal_haematoma"
SHAPE = (6, 40, 48)


def block(first_column=34, *, width=8, rows=slice(8, 20), slices=slice(1, 4), shape=SHAPE):
    """By default, on the left of a patient who lies face up."""
    voxels = np.zeros(shape, dtype=bool)
    voxels[slices, rows, first_column : first_column + width] = True
    return Mask.from_array(voxels)


def brain(geometry=None):
    """Soft tissue, with 70 HU in `block()`."""
    geometry = geometry or Geometry.stack(SHAPE, gaps=4, centre=(60, 0, 0))
    pixels = np.full(geometry.shape, 30, dtype=np.int16)
    pixels[:, :, [0, -1]] = -1000
    pixels[block(shape=geometry.shape).to_array()] = 70
    return Volume(pixels, geometry)


def as_seg(masks, geometry):
    """A DICOM SEG with a segment for each label."""
    slices = [uid("slice", number) for number in range(geometry.shape[0])]
    identity = SeriesIdentity("P", "C", uid(1), uid(2), uid(3), slices)
    segments = [Segment(label, mask) for label, mask in masks.items()]
    return write_seg(segments, geometry, identity, description="", uids=(uid(4), uid(5)))


class Team:
    def __init__(self, world):
        self.world = world
        self.readers = [world.member("labeller") for _ in range(3)]
        self.clients = [world.client(reader) for reader in self.readers]

    @cached_property
    def adjudicator(self):
        return self.world.member("adjudicator")

    @cached_property
    def manager(self):
        return self.world.client(self.world.member("manager"))

    def decide(self, case, verdict, *findings):
        self.decide_each(case, dict.fromkeys(findings or [BLEED], verdict))

    def decide_each(self, case, verdicts):
        named = {finding: Verdict(verdict) for finding, verdict in verdicts.items()}
        decisions.record(case, self.adjudicator, named)

    def positive(self, *findings, volume=None, **fields):
        case = self.world.case(volume or brain(), **fields)
        self.decide(case, "present", *findings)
        return case

    def take(self, number):
        return (
            self.clients[number].post(f"{self.world.api}/localisation/next").get_json(silent=True)
        )

    def put(self, number, assignment, mask=None, **body):
        body |= {"mask": mask.runs.tolist()} if mask else {}
        return self.clients[number].put(f"/api/v1/assignments/{assignment}/localisation", json=body)

    def answer(self, number, mask=None, side="left", **body):
        """The reader's next case's findings all get this answer. No mask is "not seen"."""
        body |= {"side": side, "confirmed": True} if mask else {"not_seen": True}
        for target in self.take(number)["targets"]:
            response = self.put(number, target["assignment"], mask, **body)
            assert response.status_code == 200, response.json

    def localise(self, *masks, sides=("left",) * 3):
        for number, (mask, side) in enumerate(zip(masks or [block()] * 3, sides, strict=True)):
            self.answer(number, mask, side)
        self.world.run_jobs()

    def fuse(self):
        """Here and now, whatever a served site's workers have got to."""
        fusing.fuse_waiting(self.world.project)

    def result(self, case, finding=BLEED):
        found = self.manager.get(f"{self.world.api}/cases/{case.name}/masks").json
        return next(each for each in found if each["finding"] == finding)

    def fused(self, case, finding=BLEED, shape=SHAPE):
        found = self.manager.get(f"{self.world.api}/cases/{case.name}/masks/{finding}").json
        return Mask.from_runs(found["outcome"]["mask"], shape)

"""What a model is shown of a case."""

import nibabel
import numpy as np
import pytest

from app.assistance.predicting import _write_images
from app.imaging.masks.mask import Mask
from tests.heads import head_with_face
from tests.localising import Team


@pytest.fixture
def database():
    return "sqlite"


def test_a_reader_s_mask_on_the_face_leaves_no_trace_in_the_model_s_image(world, tmp_path):
    team, head = Team(world), head_with_face()
    case = team.positive(volume=head.volume)

    def shown(name):
        wanted = [(case.id, "case", case.primary_series_id)]
        assert _write_images(wanted, tmp_path / name, lambda: None) == {}
        return nibabel.load(tmp_path / name / "case.nii.gz")

    before = shown("before")
    assert b"Face masked" in before.header["descrip"].item()
    team.answer(0, Mask.from_array(head.nose))
    assert np.array_equal(shown("after").dataobj, before.dataobj)

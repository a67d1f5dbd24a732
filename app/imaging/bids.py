"""What a file's name says under BIDS, as in `sub-01/ses-1/anat/sub-01_ses-1_T1w.nii.gz`."""

import re
from typing import NamedTuple

from radquorum.voxels.reader import stem_of

DESCRIPTION = "dataset_description.json"
_NAME = re.compile(r"(sub-[a-z0-9+]+)(?:_(ses-[a-z0-9+]+))?_((?:[a-z]+-[^_]+_)*([a-z0-9]+))", re.I)
_KINDS = {
    "CT": r"ct|ncct|cta|ctp",
    "MR": r"(inplane)?t[12](w|ce|gd|map|rho|starw?|starmap)?|pd(w|t2|map)?|flair|flash|angio|unit1"
    r"|dwi|adc|trace|swi|minip|chimap|bold|sbref|asl|m0scan|epi|mp2rage|megre|mese|fieldmap"
    r"|magnitude[12]?|phase(diff|[12])",
    "other": r"pet|(deface)?mask|msk|(d|prob)?seg|roi|lesion",
}


class BidsName(NamedTuple):
    root: str
    """The data set's folder."""
    subject: str
    session: str
    sequence: str
    """The rest of the name, such as `ce-gad_T1w`."""
    modality: str | None
    """None for a mask, a derived image or another modality."""

    @property
    def contrast(self) -> bool:
        return bool(re.search(r"(^|_)(ce-(?!no|pre)|cta$|ctp$|t1ce$|t1gd$)", self.sequence.lower()))


def parse_name(path: str) -> BidsName | None:
    *folders, name = path.split("/")
    if not (match := _NAME.fullmatch(stem_of(name) or "")):
        return None
    subject, session, sequence, suffix = match.groups()
    kind = next((kind for kind, known in _KINDS.items() if re.fullmatch(known, suffix, re.I)), None)
    if kind is None:
        return None
    root = folders[: folders.index(subject)] if subject in folders else folders
    wanted = kind != "other" and "derivatives" not in root[1:]
    return BidsName("/".join(root), subject, session or "", sequence, kind if wanted else None)

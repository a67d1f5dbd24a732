"""Strike identity from free text.

`marks` finds what is known of a patient, `patterns` what has a shape (dates, numbers, addresses),
and `names` and `places` those that nobody told us of. `scripts` says what none of them can read.
"""

from app.cases.scrubbing.marks import is_placeholder, without_codes
from app.cases.scrubbing.patterns import MAX_AGE
from app.cases.scrubbing.scrubber import Examined, Scrubber

__all__ = ["MAX_AGE", "Examined", "Scrubber", "is_placeholder", "without_codes"]

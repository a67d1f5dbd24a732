"""Strike identity from free text.

`marks` finds what is known of a patient, `patterns` what has a shape (dates, numbers, addresses),
and `names` the people and places that nobody told us of. `scripts` says what none of them can read.
"""

from app.cases.scrubbing.marks import is_placeholder
from app.cases.scrubbing.names import rare_words
from app.cases.scrubbing.patterns import MAX_AGE
from app.cases.scrubbing.scrubber import Scrubber

__all__ = ["MAX_AGE", "Scrubber", "is_placeholder", "rare_words"]

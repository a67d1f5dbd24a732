import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.cases.scrubbing import Scrubber, is_placeholder

SCRUBBER = Scrubber(b"k" * 32)
MARKS = SCRUBBER.marks(
    names=["Müller-O'Brien^Zoë^^Dr", "White^Al", "No^Isa", "山田^太郎"],
    codes=["MRN007734219", "AB-55/103", "12", "0115 496 0321"],
    places=["Saint Wilgefortis Brain Hospital"],
)


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("ZOE MULLER, Zoë Mueller's scan", "[name] [name], [name] [name]'s scan"),
        ("Mrs O’Brien; obrien", "Mrs [name]; [name]"),
        ("Zoe\u0308 fell", "[name] fell"),
        ("山田太郎さん", "[name][name]さん"),
        ("Al White: white matter is normal", "[name] [name]: white matter is normal"),
        ("al white", "[name] [name]"),
        ("Ms No. No bleed. Isa No is a patient", "Ms [name]. No bleed. [name] [name] is a patient"),
        ("mrn 007734219 or 773-4219, acc#ab55103", "[id] or [id], acc#[id]"),
        ("Ring (0115) 4960321", "Ring ([id]"),
        ("At saint wilgefortis brain hospital (Wilgefortis)", "At [place] ([place])"),
        ("1.2.840.113619.2.55.3 from a.b@c.org", "[id] from [address]"),
        ("A 93-year-old, 101 yo, 95F, aged 97", "A 90+-year-old, 90+ yo, 90+F, aged 90+"),
    ],
)
def test_identity_is_struck_however_it_is_written(text, scrubbed):
    assert SCRUBBER.scrub(text, MARKS) == scrubbed


@pytest.mark.parametrize(
    "day",
    [
        *("2019-06-22", "20190622", "22/06/2019", "6/22/19", "22.6.2019", "22-Jun-19", "22JUN2019"),
        *("22 June 2019", "June 22, 2019", "22nd of June", "June 2019", "22. Juni 2019"),
        *("2019年6月22日", "2019/6/22", "Jun. 22nd 2019", "3 May 2019"),
    ],
)
def test_dates_are_struck_in_any_spelling(day):
    assert SCRUBBER.scrub(f"Seen on {day}. Stable.", ()) == "Seen on [date]. Stable."


@pytest.mark.parametrize(
    "text",
    [
        "CT brain: no bleed. A 12 mm mass, 10/12/14 mm, 1.2 x 3.4 cm, at C5/6/7, 95 HU, 92 ml.",
        "89-year-old, GCS 14/15, BP 190/100. Images 3 and 4 may show 2 marginal, decreased foci.",
    ],
)
def test_clinical_text_is_left_alone(text):
    assert SCRUBBER.scrub(text, MARKS) == text


@given(st.text("bcdfgkqxzéñ", min_size=3, max_size=12), st.text(" ,.;\n()", min_size=1, max_size=3))
def test_a_name_never_survives_and_its_mark_does_not_hold_it(name, gap):
    marks = SCRUBBER.name_marks([f"{name}^"])
    assert SCRUBBER.scrub(f"with{gap}{name.upper()}{gap}", marks) == f"with{gap}[name]{gap}"
    assert marks != Scrubber(b"other").name_marks([name])


def test_what_anonymisers_write_is_no_identifier():
    assert all(map(is_placeholder, ["", "ANONYMOUS", "Anonymized^Patient", "000000", "n/a"]))
    assert not any(map(is_placeholder, ["ANON17", "007", "Nana", "Anona"]))

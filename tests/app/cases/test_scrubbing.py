from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.cases.scrubbing import Scrubber, is_placeholder

SCRUBBER = Scrubber(b"k" * 32)
MARKS = SCRUBBER.marks(
    dates=[date(1957, 3, 14)],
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
        ("Ring (0115) 4960321", "Ring [id]"),
        ("At saint wilgefortis brain hospital (Wilgefortis)", "At [place] ([place])"),
        ("1.2.840.113619.2.55.3 from a.b@c.org", "[id] from [address]"),
        ("born 14 03 1957, 140357 or 03 14 57", "born [date], [date] or [date]"),
        ("zoemueller, MuellerZ and zmueller fell", "[name], [name] and [name] fell"),
        ("so muellr and meuller fell", "so [name] and [name] fell"),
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
        *("06/2019", "06/22", "22 06 2019"),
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


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        (
            "Referred by Dr Wood. Wood agreed",
            "Referred by Dr [name]. [name] agreed",
        ),
        ("Okafor was told. His wife, May, was not.", "[name] was told. His wife, [name], was not."),
        (
            "Signed: J. R. van der Berg-O'Neil, MD",
            "Signed: [name]. [name]. [name] [name] [name], MD",
        ),
        ("SEEN BY ADEYEMI. LEFT MCA INFARCT.", "SEEN BY [name]. LEFT MCA INFARCT."),
        ("spoke to priya raghunathan about it", "spoke to [name] [name] about it"),
        ("From the Royal Free Hospital today", "From the [place] today"),
        ("Of 12 Mill Lane, Twin Falls, ID 83301.", "Of [place], [place]."),
        ("Lives in Philadelphia, at LS1 4AP", "Lives in [name], at [place]"),
        ("Call +44 (0)20 7946 0958 or 555-0134, ext 412", "Call [id] or [id], ext [id]"),
        ("Born 14/03/1957 Ms Okafor, 7734219 MA", "Born [date] Ms [name], [id] MA"),
        ("Ring 555 123 4567 x 12", "Ring [id] x 12"),
        ("Ring +48 547-22-01-06", "Ring [id]"),
        ("Of 4/12 Vana turg Road, Bruck an der Mur 860.", "Of [place]/[place] [place]."),
        (
            "Fell in Stow on the Wold, and New Quenby",
            "Fell in [name] [name] [name] [name], and [name] [name]",
        ),
        ("Lives at Via Roma 4", "Lives at [place]"),
        ("Dr Okafor on Warfarin, in Resus", "Dr [name] on Warfarin, in Resus"),
        ("NAME: OKAFOR, ZIA   SEX: F", "NAME: [name], [name]   SEX: F"),
        (
            "Patient: Kettle\nSigned: Lionel G. Glass",
            "Patient: [name]\nSigned: [name] [name]. [name]",
        ),
        ("DR OKAFOR AWARE. SEEN BY PARAMEDICS.", "DR [name] AWARE. SEEN BY PARAMEDICS."),
        ("Admitted 2/18, worse on 21/2 (CT 02/22)", "Admitted [date], worse on [date] (CT [date])"),
        ("Ring +372-(4)-9893-8211", "Ring [id]"),
        ("NHS 943 476 5919, SSN 078-05-1120, RX12345", "NHS [id], SSN [id], [id]"),
        ("See https://pacs.example.org/v?id=7, or example.com.", "See [address], or [address]."),
        ("Dr Chiari saw a Chiari malformation", "Dr [name] saw a Chiari malformation"),
        (
            "There is no bleed, so we told 王芳 and Анна at once",
            "There is no bleed, so we told [name] and [name] at once",
        ),
        (
            "Herr Grünewald hat Kopfschmerzen. Keine Blutung im Marklager.",
            "Herr [name] hat Kopfschmerzen. Keine Blutung im Marklager.",
        ),
        (
            "Pas de saignement. Vu avec Mireille Fontanarosa hier.",
            "Pas de saignement. Vu avec [name] [name] hier.",
        ),
        (
            "Không thấy xuất huyết. Bác sĩ Trương đã xem.",
            "Không thấy xuất huyết. Bác sĩ [name] đã xem.",
        ),
        (
            "Кровоизлияния нет. Осмотрена врачом Сидоренко.",
            "Кровоизлияния нет. Осмотрена врачом [name].",
        ),
        ("未见出血。报告医师：陈建国", "未见出血。报告医师：[name]"),
    ],
)
def test_what_no_header_names_is_struck_once_and_for_all(text, scrubbed):
    assert SCRUBBER.scrub(text, ()) == scrubbed
    assert SCRUBBER.scrub(scrubbed, ()) == scrubbed


@pytest.mark.parametrize(
    "text",
    [
        "Chiari I. Foramen of Monro. Le Fort II fracture. Glasgow Coma Scale 9. Bell's palsy.",
        "Apixaban, Keppra and Zorbitrex 20 mg. Hypoattenuation. Parafalcine blood. Frank pus.",
        "White matter: Small vessel change. Brain Parenchyma: Normal. MR BRAIN. MS PLAQUES.",
        "DLP 1045.20 mGy.cm, 512x512, 100-140 kV, platelets 45000",
        "Images 112 113 114, 0.625-1.25 mm",
        "C5-C6-C7-T1, T2N1M0, E3V4M6, 5 μm, α-synuclein, from 2015-2019, at 03:12",
        "Best seen on 2/18. Headache since 3/7, for 2/12. Power fell from 4/5 to 2/5.",
        "Patient: Unresponsive. Apixaban and Zorbitrex. Quenby regimen.",
        "The same pixels as C23456789ABC.",
        *("Axial 1.0 Hr40s 3", "Schädel nativ", "SAG MPR BONE", "Sturz, Blutung?"),
    ],
)
def test_eponyms_drugs_and_measurements_survive(text):
    assert SCRUBBER.scrub(text, ()) == text


def test_a_kept_word_survives_unless_it_is_known_to_be_a_name():
    text = "On Zorbix since the Mueller scan, said Dr Zorbix"
    assert SCRUBBER.scrub(text, MARKS) == "On [name] since the [name] scan, said Dr [name]"
    kept = SCRUBBER.scrub(text, MARKS, frozenset(["zorbix", "mueller"]))
    assert kept == "On Zorbix since the [name] scan, said Dr [name]"


@pytest.mark.parametrize(
    ("name", "text", "scrubbed"),
    [
        ("林^雨桐", "患者林雨桐，林头痛。", "患者[name][name]，[name]头痛。"),
        ("林雨桐", "雨桐头痛，老林陪同。", "[name]头痛，老[name]陪同。"),
        (
            "高^明",
            "高明：高密度影，边界明显。高某头痛。",
            "[name][name]：高密度影，边界明显。[name]某头痛。",
        ),
        ("이^민수", "이민수 환자, 이상 없음", "[name][name] 환자, 이상 없음"),
    ],
)
def test_a_name_of_one_character_goes_and_the_words_that_hold_it_stay(name, text, scrubbed):
    assert SCRUBBER.scrub(text, SCRUBBER.marks(patients=[name])) == scrubbed


@pytest.mark.parametrize(
    ("written", "read"), [("utf8", "latin1"), ("cp1250", "latin1"), ("cp1250", "utf8")]
)
def test_a_latin_name_is_found_in_whatever_character_set_its_header_was_read(written, read):
    header = "Šťastná^Růžena".encode(written).decode(read, "replace")
    marks = SCRUBBER.marks(patients=[header])
    assert SCRUBBER.scrub("and then šťastná fell", marks) == "and then [name] fell"


@pytest.mark.parametrize(
    ("patient", "text", "unchecked"),
    [
        ("Lin^Yutong", "患者头痛。", ["Han"]),
        ("林雨桐".encode("gbk").decode("latin1"), "患者头痛。", ["Han"]),
        ("林\ufffd", "患者头痛。", ["Han"]),
        ("林雨桐", "患者头痛。Головная боль.", ["Cyrillic"]),
        ("ヤマダ^タロウ", "頭痛があります", ["Han"]),
        ("山田^太郎", "頭痛があります", []),
        ("", "Grünewald, 5 μm, αβ", []),
    ],
)
def test_a_script_is_checked_only_with_the_patient_s_own_name_in_it(patient, text, unchecked):
    marks = SCRUBBER.marks(patients=[patient], names=["Иванов", "王医"])
    assert SCRUBBER.unchecked_scripts(text, marks) == unchecked


def test_rare_words_are_those_that_no_list_accounts_for():
    text = "No bleed; the zorbix and [name] saw a Chiari malformation at the orchard."
    assert SCRUBBER.examine(text, ()).rare == {"zorbix": False, "chiari": True}
    assert SCRUBBER.examine(text, (), frozenset(["chiari"])).rare == {"zorbix": False}


@given(st.text("aAeZ 1.-/@'\n[]林Ж\u0301é", max_size=40))
def test_any_text_can_be_scrubbed(text):
    assert all(
        0 <= start < end <= len(text)
        for start, end, _ in SCRUBBER.examine(text, MARKS, in_haste=True).spans
    )


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("discussed with okwuosa at 14:00", "discussed with [name] at 14:00"),
        ("from wrenbury general hospital, no bleed", "from [name] general hospital, no bleed"),
        ("lives at 14 quarrendon road, ls6 2qt", "lives at [place], [place]"),
        ("reported by j. r. vanterpool", "reported by [name]. [name]. [name]"),
        ("chiari ii, le fort iii, big hemmorage", "chiari ii, le fort iii, big hemmorage"),
    ],
)
def test_a_text_without_capitals_is_scrubbed_like_one_with_them(text, scrubbed):
    assert SCRUBBER.scrub(text, ()) == scrubbed

"""The words that show their neighbours to be people, places or eponyms. All are folded."""

import re

from app.cases.scrubbing.tokens import listed

GRAMMAR = listed(
    "a an the no not nil non and or but nor of in on at to by for from with without as is are "
    "was were has had have be he she it we they his her this that there if so per via left right "
    "both new old normal please see re"
)
TITLES = listed(
    "dr drs doctor mr mrs ms miss mx mister prof professor sir dame rev herr herrn frau doktor "
    "mme mlle madame monsieur docteur sr sra srta dra senor senora dott dottor dottoressa signor "
    "signora dhr mevrouw mw"
)
#: Titles that, written so, are more often a scan, a disease or a unit.
ALSO_ABBREVIATIONS = listed("MR MS ms mr SR sr Sr miss MISS doctor DOCTOR mw MW rev")
TYPING = listed("typed typist transcribed transcriptionist initials")
#: What only a person can do to a report.
SIGNING = TYPING | listed(
    "signed dictated reported verified authorised authorized approved read reviewed interpreted "
    "requested ordered referred seen finalised finalized validated attested countersigned checked"
)
#: A person follows one of these and then one of `LINKS`. The "d" is that of "d/w".
ADDRESSING = SIGNING | listed(
    "spoke spoken speak talked discussed d communicated phoned telephoned called relayed "
    "conveyed message handed handover accompanied brought lives"
)
LINKS = listed("by to with w")
#: After these, even a word with no capital may be a name.
COMPANIONS = listed(
    "wife husband partner spouse son daughter mother father mum mom dad brother sister aunt uncle "
    "niece nephew cousin grandson granddaughter grandmother grandfather friend neighbour neighbor "
    "carer caregiver guardian nurse called told informed notified asked paged bleeped"
)
ROLES = (
    SIGNING
    | COMPANIONS
    | listed(
        "name named surname forename patient pt kin rn radiographer technologist tech radiologist "
        "physician surgeon consultant registrar resident attending fellow intern referrer provider "
        "gp paramedic officer interpreter dear regards sincerely cc"
    )
)
BEFORE_NAMES = TITLES | LINKS | COMPANIONS
CUES = BEFORE_NAMES | ROLES
#: With a colon, these are followed by a name and nothing else.
NAMING = SIGNING - listed("read seen reported requested ordered") | listed("name surname forename")
QUALIFICATIONS = listed("MD PhD MBBS MBChB FRCR FRANZCR FRCPC FRCS FRCP RN NP APRN Jr")
#: So are these, unless a clinical word follows.
HEADINGS = NAMING | listed("patient attending resident physician provider referrer consultant gp")
NEVER_NAMES = (
    (GRAMMAR - listed("an he so"))
    | (TITLES - listed("dame"))
    | ROLES
    | listed("md phd med ct mri hospital dob mrn tel")
)
PARTICLES = listed(
    "van von vom zu zur der den de del della delle di da das do dos du des la las le les los el "
    "al bin bint ibn ben ter ten te aan op het en sur y i e mac na nad pod aux upon"
)
#: These are part of a name only between two others, as in "Hay on Wye" or "Zell am See".
BRIDGES = PARTICLES | listed("on under am an im bei ob a d l t")
#: A word for a department or a post, which may follow a name without being part of it.
WORKPLACE = re.compile(
    "log(?:y|ist)$|surg|ics$|iatr|medic|health|imag|depart|team|unit|ward|clinic|emerg|report|univ"
)

#: What is named after people. These follow nothing but an eponym or a brand...
SURE_HEADS = listed(
    "syndrome sign classification criteria scale score grade grading malformation disease palsy "
    "phenomenon manoeuvre maneuver triad anomaly variant lymphoma sarcoma encephalopathy "
    "catheter shunt valve stent coil coils reservoir scanner"
)
#: ... and these may also follow the name of someone who has one.
HEADS = listed(
    "fracture fractures cyst cysts tumour tumor cell cells line lines angle index ratio type "
    "class stage canal duct gland ligament membrane fascia fissure gyrus area nucleus node nodes "
    "space spaces cave cavity pouch recess cleft tubercle triangle body bodies bundle bundles "
    "fibres fibers tract loop plexus sinus artery vein ganglion notch point plane view "
    "projection hemorrhage haemorrhage hemorrhages haemorrhages aneurysm ulcer lesion lesions "
    "hernia diverticulum deformity dementia paresis paralysis aphasia ataxia dystrophy neuroma "
    "angina thyroiditis encephalitis arteritis histiocytosis granulomatosis fever virus "
    "infection reflex test procedure operation repair incision approach osteotomy technique "
    "protocol regimen guideline guidelines trial formula diet "
    "rule rules method system tube drain clip clips plate rod rods screw screws frame "
    "collar device implant pump filter needle wire units unit coma pattern complex spectrum "
    "effect artefact artifact respiration breathing degeneration cast graft mesh prosthesis "
    "electrode lead sequence "
    "territory pupil pupils defect ring rings"
)
NAMED_AFTER = listed(
    "foramen foramina circle vein veins artery arteries aqueduct canal duct ducts ligament "
    "membrane fossa space spaces sphincter ampulla pouch angle line area island islets organ "
    "gland glands nucleus tract column columns bundle fissure sulcus zone triangle plexus "
    "torcula arc arcade sinus crypts loop tetralogy valve nerve node ring band tubercle criteria "
    "classification"
)
JOINS = listed("and de la le van von")
GRADE = re.compile(r"\d|(?:I{1,3}|IV|VI?)[a-cA-C]?|[A-E]")
BEFORE_DRUGS = listed("takes taking medications medication meds prescribed started commenced")
DOSES = listed("mg mcg ug g ml units iu")

SURE_PLACES = listed("hospital hospitals infirmary hospice street road avenue boulevard")
STREETS = listed(
    "street st road rd avenue ave boulevard blvd lane ln drive way court place close crescent "
    "terrace square gardens grove park parade row walk hill highway hwy parkway circle alley "
    "mews trail plaza green view rise heights gate bridge"
)
#: In other languages these come before the place's name.
LEADING_PLACES = listed("hospital hopital klinikum krankenhaus clinica clinique ospedale szpital")
PLACES = (
    LEADING_PLACES
    | SURE_PLACES
    | STREETS
    | listed(
        "clinic clinics centre center practice institute university college school home house "
        "trust imaging radiology healthcare health associates group county city island beach "
        "valley klinikum klinik hopital"
    )
)
BEFORE_PLACES = listed("in at from near to")
#: Words that come before "Hospital" and the like without saying which one.
UNTELLING = listed(
    "outside local referring another other previous same our district teaching private nursing "
    "residential outpatient inpatient day main"
)

"""Reports made from model-written templates, with every identifier's place known.

Names, streets, towns and numbers come from Mimesis, which the scrubber's word lists do not.
"""

import random
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mimesis import Generic, Locale

FOLDER = Path(__file__).parent / "reports"
#: The sets share no template. Beside English names, they draw on different countries'.
LOCALES = {
    "held_out": "en en-gb en-au en-ca da no hr sk pt-br es-mx de-ch",
    "tuning": "en en-gb en-au en-ca de de-at es pl nl nl-be fr it pt tr sv cs hu fi et is az",
}
LINES = {"opening": 3, "history": 2, "technique": 2, "findings": 7, "closing": 2}
DATES = ("%d/%m/%Y", "%m/%d/%y", "%Y-%m-%d", "%d %b %Y", "%B %d, %Y", "%d.%m.%Y")
WORD = re.compile(r"[^\W_]+")


@dataclass
class Report:
    text: str = ""
    #: Each identifier's kind and range, and each clinical word's range.
    identifiers: list[tuple[str, int, int]] = field(default_factory=list)
    clinical: list[tuple[int, int]] = field(default_factory=list)


def _masked(mask: str, rng: random.Random) -> str:
    alphabets = {"#": string.digits, "@": string.ascii_uppercase}
    return "".join(rng.choice(alphabets.get(each, each)) for each in mask)


def _value(slot: str, data: Generic, rng: random.Random) -> str:
    if ":" in slot:
        return rng.choice(slot.partition(":")[2].split("|"))
    masks = {
        "record": ("@@#######", "##-######", "@######@", "@@@-####-####"),
        "digits": ("#######", "########", "##########"),
        "national": ("###-##-####", "### ### ####", "#### ##### #"),
        "extension": ("####", "#####"),
        "initial": ("@",),
        "initials": ("@@", "@@@"),
    }
    if slot in masks:
        return _masked(rng.choice(masks[slot]), rng)
    makers = {
        "given": data.person.first_name,
        "surname": data.person.last_name,
        "phone": data.person.phone_number,
        "email": data.person.email,
        "town": data.address.city,
        "street": lambda: f"{data.address.street_name()} {rng.choice(('Street', 'Road', 'Lane'))}",
        "number": lambda: str(rng.randint(1, 999)),
        "postcode": data.address.postal_code,
        "country": lambda: rng.choice(("Kenya", "Peru", "Viet Nam", "Poland", "Sri Lanka")),
        "url": data.internet.uri,
        "date": lambda: data.datetime.date(1930, 2025).strftime(rng.choice(DATES)),
    }
    value: str = makers[slot.lower().removeprefix("lower_")]()
    return value.upper() if slot.isupper() else value.lower() if "lower_" in slot else value


def _sections(name: str) -> dict[str, list[str]]:
    _, *parts = re.split(r"^\[(\w+)\]$", (FOLDER / f"{name}.txt").read_text("utf-8"), flags=re.M)
    return {key: lines.strip().splitlines() for key, lines in zip(*[iter(parts)] * 2, strict=True)}


def generate(name: str, count: int, seed: int = 0) -> Iterator[Report]:
    rng, sections = random.Random(seed), _sections(name)
    sources = [Generic(Locale(locale), seed=seed) for locale in LOCALES[name].split()]
    for _ in range(count):
        report, data = Report(), rng.choice(sources)
        lines = [line for key, size in LINES.items() for line in rng.sample(sections[key], size)]
        for piece in re.split(r"(\{[^}]+\}|<[^>]+>)", "\n".join(lines)):
            start = len(report.text)
            if piece.startswith("{"):
                report.text += _value(piece[1:-1], data, rng)
                report.identifiers.append((piece[1:-1].partition(":")[0], start, len(report.text)))
            elif piece.startswith("<"):
                report.text += piece[1:-1]
            else:
                report.text += piece
                report.clinical += [word.span() for word in WORD.finditer(report.text, start)]
        yield report

"""Identifiers missed and clinical words lost, beside Presidio, and the time to scrub an archive.

Neither tool is given the patient's name, so this measures the rules alone. An identifier is missed
if any letter or digit of it is left. Every word outside an identifier counts as clinical.

Presidio runs with its default recognisers and model, which must be installed in its environment
(`python -m spacy download en_core_web_lg`) or named by `--model FOLDER`.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from app.cases.scrubbing import Scrubber
from benchmarks.made_up_reports import LOCALES, Report, generate
from benchmarks.peers import peer_python
from benchmarks.timing import Row, print_table, time_call, time_process

FULL_SCALE = 215_000
Ranges = Sequence[Sequence[int]]

_PRESIDIO = """
import json, sys
from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import NlpEngineProvider

settings = NlpEngineProvider().nlp_configuration
settings["models"] = [{"lang_code": "en", "model_name": sys.argv[2]}]
engine = AnalyzerEngine(nlp_engine=NlpEngineProvider(nlp_configuration=settings).create_engine())
texts = json.load(open(sys.argv[1]))
found = [[(each.start, each.end) for each in engine.analyze(text, "en")] for text in texts]
print(json.dumps(found))
"""


def presidio(reports: list[Report], model: str) -> list[Ranges]:
    python = peer_python("presidio", "presidio-analyzer==2.2.366")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "texts.json").write_text(json.dumps([r.text for r in reports]))
        # Its e-mail recogniser would otherwise fetch a list of domains.
        offline = {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "", "TLDEXTRACT_CACHE": folder}
        output = time_process([python, "-c", _PRESIDIO, path, model], env=offline).output
    found: list[Ranges] = json.loads(output.splitlines()[-1])
    return found


def radquorum(reports: list[Report]) -> list[Ranges]:
    scrubber = Scrubber(b"benchmark")
    return [[span[:2] for span in scrubber.examine(report.text, ()).spans] for report in reports]


def faults(reports: list[Report], found: list[Ranges]) -> tuple[Counter[str], Counter[str]]:
    """The identifiers that were missed and the clinical words that were lost, in their context."""
    missed, lost = Counter[str](), Counter[str]()
    for report, ranges in zip(reports, found, strict=True):
        text, struck = report.text, {at for start, end in ranges for at in range(start, end)}
        for kind, start, end in report.identifiers:
            if any(text[at].isalnum() and at not in struck for at in range(start, end)):
                missed[f"{kind}: {text[max(0, start - 12) : start]}«{text[start:end]}»"] += 1
        lost.update(text[a:b] for a, b in report.clinical if not struck.isdisjoint(range(a, b)))
    return missed, lost


def accuracy(name: str, reports: list[Report], theirs: list[Ranges] | None) -> Iterator[Row]:
    totals = sum(len(r.identifiers) for r in reports), sum(len(r.clinical) for r in reports)
    ours, peer = (
        [100 * each.total() / total for each, total in zip(faults(reports, found), totals)]  # noqa: B905
        if found
        else [None, None]
        for found in (radquorum(reports), theirs)
    )
    for what, total, figure, other, most in zip(
        ("identifiers missed", "clinical words lost"), totals, ours, peer, (1, 0.5), strict=True
    ):
        work = f"{name}: of {total:,} {what}"
        yield Row(work, figure, "%", other, f"at most {most}%", figure <= most)


def in_lower_case(report: Report) -> Report:
    return replace(report, text="".join(letter.lower()[0] for letter in report.text))


def speed(count: int) -> Row:
    """The job that scrubs stored reports after an upgrade, database and all, in one process."""
    from app.cases import cases, identity, rescrubbing
    from app.cases.models import Case, Origin, Patient, Status
    from app.core import db, jobs
    from app.factory import create_app
    from app.projects import projects
    from config import Config

    with (
        tempfile.TemporaryDirectory() as home,
        create_app(Config.from_environment({"RADQUORUM_HOME": home})).app_context(),
    ):
        project = projects.create("head")
        with db.writing() as session:
            for number, report in enumerate(generate("tuning", count, seed=1)):
                patient = Patient(project_id=project.id, name=cases.pseudonym("P"))
                case = Case(project=project, patient=patient, name=cases.pseudonym("C"))
                case.status, case.report = Status.READY, report.text
                marks = identity.scrubber().marks(
                    patients=["Quillfeather^Zebedee"],
                    names=["Thistlewood^Ann", "Okafor^Chidi"],
                    codes=[f"MRN{number:07}", f"ACC{number:09}"],
                    places=["Saint Wilgefortis Infirmary"],
                )
                session.add(Origin(case=case, marks=tuple(marks)))
        cost = time_call(lambda: jobs.run_here(rescrubbing.JOB, project.id))
    minutes = cost.cpu / count * FULL_SCALE / 60
    work = f"{FULL_SCALE:,} stored reports, from {count:,}"
    return Row(work, minutes, "CPU min", None, "under 15 minutes on two cores", minutes < 15)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=300)
    parser.add_argument("--stored", type=int, default=5000)
    parser.add_argument("--model", default="en_core_web_lg")
    parser.add_argument("--misses", metavar="SET", help="Only list our faults on this set.")
    options = parser.parse_args()
    if options.misses:
        reports = list(generate(options.misses, options.reports))
        for counts in faults(reports, radquorum(reports)):
            print(*counts.most_common(), sep="\n")
        print_table("Scrubbing", accuracy(options.misses, reports, None))
        return
    sets = {name: list(generate(name, options.reports)) for name in LOCALES}
    theirs = iter(presidio([report for each in sets.values() for report in each], options.model))
    rows = [
        row
        for name, reports in sets.items()
        for row in accuracy(name, reports, [next(theirs) for _ in reports])
    ]
    for name, reports in sets.items():
        rows += accuracy(f"{name} in lower case", list(map(in_lower_case, reports)), None)
    print_table("Scrubbing", [*rows, speed(options.stored)], peer="Presidio")


if __name__ == "__main__":
    main()

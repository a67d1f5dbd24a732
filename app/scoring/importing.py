"""Bringing earlier reads into a project, with or without their images.

The whole table is checked before anything is stored. Importing it again changes nothing, so an
import that is cut short can simply be repeated.
"""

import secrets
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from app.cases import matching
from app.core import audit, db, jobs
from app.core.errors import ConflictError
from app.core.installation import current
from app.core.models import Job
from app.core.turns import Turns
from app.projects import members
from app.projects.models import Project
from app.projects.ontologies import versions
from app.scoring import runs
from app.scoring.imported import TableOfReads, check_amendments, store_reads
from consensus import Reads
from consensus.names import distinct
from ontology import Ontology, OntologyError
from radquorum.errors import InputError
from radquorum.tables.header import shown
from radquorum.wording import counted

if TYPE_CHECKING:
    from consensus.tables import Asked
    from radquorum.tables.reader import Source
    from radquorum.tables.table import Table

KIND = "import-reads"
MOST_BYTES = 256 << 20
MOST_READERS, LONGEST_NAME = 5000, 200
_CASES_IN_BATCH = 100


def import_reads(
    project: Project,
    source: "Source",
    *,
    name: str | None = None,
    asked: "Asked | str | None" = None,
    skip_unknown: bool = False,
    progress: Callable[[int, int | None, str], object] = lambda *_: None,
) -> dict[str, Any]:
    """Store a table's reads, and refit. `asked` is "all" or what `tables.read_asked` gave."""
    from consensus.tables import open_votes

    progress(0, None, "Checking the table")
    table, skipped = open_votes(source, name, findings=True), set[str]()
    reads = _parse(table, versions.tree(project), asked, skipped if skip_unknown else None)
    reads = replace(reads, readers=members.as_imported_before(project, reads.readers))
    patients = _patients(table)
    by_case = TableOfReads(reads, table.name)
    cases = [reads.cases[at] for at in distinct(reads.case)]
    del table
    known = matching.match_cases(project, cases)
    _refuse_twins(known)
    check_amendments(project, {id_: case for case, id_ in known.items()}, by_case)
    progress(0, None, "Making cases")
    unmatched = [case for case in cases if case not in known]
    case_ids = known | matching.ensure_cases(project, unmatched, patients)
    readers = [reads.readers[at] for at in distinct(reads.reader)]
    with db.writing():
        reader_ids = {reader: members.imported(project, reader).id for reader in sorted(readers)}
    counts, turns = Counter(added=0, revised=0, unchanged=0), Turns()
    for numbers in turns.batches(range(len(cases)), _CASES_IN_BATCH):
        progress(numbers[0], len(cases), "Storing the reads")
        batch = {case_ids[cases[at]]: by_case.of(cases[at]) for at in numbers}
        with turns.writing():
            counts.update(store_reads(project, batch, reader_ids))
    result = {
        "cases": len(cases),
        "new_cases": len(cases) - len(known),
        "readers": len(readers),
        "findings": len(reads.findings),
        **counts,
    }
    audit.record("reads.imported", project.name, project.id, **result)
    del reads, by_case
    runs.refit(project, progress)
    return result | {"skipped_findings": sorted(skipped)}


def _parse(
    table: "Table", tree: Ontology, asked: "Asked | str | None", skipped: set[str] | None
) -> Reads:
    from consensus.leaves import reads_of_every_leaf
    from consensus.tables import findings_reads, shape_of

    def resolve(text: str) -> str | None:
        try:
            return tree.resolve(text)
        except OntologyError as error:
            if skipped is None:
                remedy = "Or choose to leave out findings that the tree lacks."
                raise InputError(f"{error} {remedy}", hint="Give --skip-unknown.") from error
            skipped.add(shown(text))
            return None

    if shape_of(table) == "reads" and asked is None:
        raise InputError(
            f"{table.name} lists only positives, so it cannot show which findings were absent and "
            "which were never asked. Say what was asked: every finding in the tree, or those in a "
            "file, one to a line.",
            hint="Give --asked all, or --asked FILE.",
        )
    if isinstance(asked, str):
        reads = reads_of_every_leaf(table, tree, resolve)
    else:
        reads = findings_reads(table, resolve, asked)
    if len(reads.readers) > MOST_READERS:
        raise InputError(
            f"{table.name} names {len(reads.readers):,} readers, and the most is {MOST_READERS:,}. "
            "Check its column 'reader'."
        )
    if long := next((name for name in reads.readers if len(name) > LONGEST_NAME), None):
        raise InputError(f"The reader '{shown(long)}' has over {LONGEST_NAME} characters.")
    return reads


def _patients(table: "Table") -> dict[str, str]:
    if "patient" not in table:
        return {}
    pairs = table.filter(table.frame["patient"].is_not_null())
    pairs = pairs.filter(pairs.frame.select("case", "patient").to_struct().is_first_distinct())
    why = "differs from an earlier row of the same case. Correct one."
    pairs.refuse(~pairs.text("case").is_first_distinct(), "patient", why)
    return dict(pairs.frame.select("case", "patient").iter_rows())


def _refuse_twins(known: Mapping[str, int]) -> None:
    first: dict[int, str] = {}
    for name, case_id in known.items():
        if (twin := first.setdefault(case_id, name)) != name:
            raise ConflictError(
                f"'{shown(twin)}' and '{shown(name)}' are the same case. Use one name for it."
            )


def describe(result: Mapping[str, Any]) -> str:
    text = (
        "Added {reads}, revised {revised:,} and found {unchanged:,} there already. "
        "Readers: {readers:,}. Findings: {findings:,}. Cases: {cases:,}, of which {new_cases:,} "
        "matched none in the project and had to be made without images."
    ).format_map({**result, "reads": counted(result["added"], "read")})
    skipped = result["skipped_findings"]
    return text + f" Left out: {', '.join(skipped[:50])}." * bool(skipped)


def submit(project: Project, content: bytes, name: str, **options: Any) -> Job:
    """Queue an uploaded table. It may hold accession numbers, so it waits encrypted."""
    key = f"uploads/reads/{secrets.token_hex(16)}"
    current().store.put(key, current().keys.encrypt(content).encode())
    return jobs.submit(KIND, project.id, key=key, name=name, **options)


@jobs.handler(KIND)
def _import_job(job: jobs.Run) -> dict[str, Any]:
    options, installation = dict(job.arguments), current()
    key = options.pop("key")
    content = installation.keys.decrypt(installation.store.get(key).decode())
    project = db.session().get_one(Project, job.project_id)
    try:
        result = import_reads(project, content, progress=job.progress, **options)
    except InputError:
        installation.store.delete(key)
        raise
    job.afterwards(lambda: installation.store.delete(key))
    return result

"""The size of a reader study, from a pilot (Hillis, Obuchowski and Berbaum 2011).

Readers and cases are random, and the pilot's prevalence carries over.
"""

import bisect
from dataclasses import asdict, dataclass

from scipy import special

from radquorum.errors import InputError
from radquorum.evaluation import roc
from radquorum.evaluation.options import Size
from radquorum.evaluation.output import Output, Row
from radquorum.evaluation.readers.moments import Panel
from radquorum.evaluation.readers.orh import Components, components, usable_readers
from radquorum.evaluation.readers.ratings import Ratings
from radquorum.evaluation.scores import few
from radquorum.reporting import plots
from radquorum.reporting.document import Section, Table

FEWEST_CASES, MOST_CASES = 10, 100_000
USUAL_READERS = (4, 6, 8, 10, 15, 20, 30)


@dataclass(frozen=True)
class Design:
    """`cases` is None where no number up to `MOST_CASES` reaches the power wanted."""

    readers: int
    cases: int | None
    power: float
    ncp: float
    df: float


@dataclass(frozen=True)
class FindingSize:
    finding: str
    pilot_cases: int
    components: Components | None
    designs: list[Design]
    reason: str | None = None


@dataclass(frozen=True)
class Sizing:
    effect: float
    alpha: float
    power: float
    findings: list[FindingSize]


def power_of(
    pilot: Components, pilot_cases: int, readers: int, cases: int, effect: float, alpha: float
) -> Design:
    scale = pilot_cases / cases
    shared = scale * max(pilot.cov2 - pilot.cov3, 0)
    own = max(pilot.var_tr, 0) + scale * (pilot.var_error - pilot.cov1)
    variance = own + (readers - 1) * shared
    ncp = readers * effect**2 / 2 / variance
    df = (readers - 1) * (variance / max(own - shared, variance * 1e-3)) ** 2
    # SciPy's series gives NaN far in the tail, where the power is 1 to every digit.
    missed = special.ncfdtr(1, df, ncp, special.fdtri(1, df, 1 - alpha))
    return Design(readers, cases, 1 - float(missed) if missed >= 0 else 1.0, ncp, df)


def size_study(pilot: Ratings, wanted: Size) -> Sizing:
    """For each number of readers, the fewest cases that reach `power`, or the power of `cases`."""
    if len(pilot.arms) != 2:
        raise InputError(f"Sizing needs two arms, and the pilot's are: {few(pilot.arms)}.")

    effect, alpha, power, cases = wanted.effect, wanted.alpha, wanted.power, wanted.cases
    readers = wanted.readers or USUAL_READERS

    def design(parts: Components, pilot_cases: int, count: int) -> Design:
        def at(size: int) -> Design:
            return power_of(parts, pilot_cases, count, size, effect, alpha)

        if cases is not None:
            return at(cases)
        # With few readers power can fall again as cases grow, for the df fall: find its peak.
        ladder = [min(round(FEWEST_CASES * 1.1**step), MOST_CASES) for step in range(98)]
        enough = next((size for size in ladder if at(size).power >= power), None)
        if enough is None:
            best = max(map(at, ladder), key=lambda one: one.power)
            return Design(count, None, best.power, best.ncp, best.df)
        sizes = range(FEWEST_CASES, enough + 1)
        return at(sizes[bisect.bisect_left(sizes, True, key=lambda n: at(n).power >= power)])

    findings = []
    for at, name in enumerate(pilot.findings):
        panel, _ = pilot.panel(at)
        reason, usable = roc.obstacle(panel.scores, panel.truth), usable_readers(panel)
        if reason is None and (usable.sum() < 2 or not panel.rated[:, usable].all()):
            reason = "Sizing needs at least two readers who each rated every case in both arms."
        parts = None if reason else components(Panel(panel.scores[:, usable], panel.truth))
        if parts and parts.var_error - parts.cov1 <= 1e-14:
            reason, parts = "The arms do not differ from case to case in the pilot.", None
        designs = [design(parts, len(panel.truth), count) for count in readers] if parts else []
        findings.append(FindingSize(name, len(panel.truth), parts, designs, reason))
    return Sizing(effect, alpha, power, findings)


def sizing_output(sizing: Sizing) -> Output:
    rows: list[Row] = [
        {"finding": one.finding} | asdict(design)
        for one in sizing.findings
        for design in one.designs
    ]
    summary = Table(
        ["Finding", "Readers", "Cases", "Power"],
        [[row["finding"], row["readers"], row["cases"], row["power"]] for row in rows],
        f"To find a difference of {sizing.effect:g} in AUC, two-sided at {sizing.alpha:g}",
    )
    notes = [f"{one.finding}: {one.reason}" for one in sizing.findings if one.reason]
    if any(row["cases"] is None for row in rows):
        notes.append(
            f"Where cases are blank, no number reaches a power of {sizing.power:g} with so few "
            "readers; the power shown is the most that they can reach."
        )

    def sections() -> list[Section]:
        folded = len(sizing.findings) > 4
        return [
            _section(one, one.components, sizing, folded)
            for one in sizing.findings
            if one.components
        ]

    return Output(sizing, summary, notes, lambda: {"designs": rows}, "Reader study size", sections)


def _section(one: FindingSize, parts: Components, sizing: Sizing, folded: bool) -> Section:
    most = max(one.pilot_cases * 4, *(design.cases or 0 for design in one.designs))
    sizes = range(FEWEST_CASES, most, max(most // 60, 1))
    curves = {
        f"{count} readers": (
            sizes,
            [
                power_of(parts, one.pilot_cases, count, size, sizing.effect, sizing.alpha).power
                for size in sizes
            ],
        )
        for count in (design.readers for design in one.designs)
    }
    plot = plots.lines(curves, "Power by size.", x_label="Cases", y_label="Power", y_limits=(0, 1))
    values = asdict(parts)
    table = Table(list(values), [list(values.values())], "The pilot's jackknife components", 6)
    return Section(one.finding, [plot, table], folded)

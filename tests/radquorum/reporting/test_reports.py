import datetime
from xml.etree import ElementTree

import pytest

from radquorum.reporting import plots
from radquorum.reporting.canvas import DARK
from radquorum.reporting.document import Facts, Report, Section, Table, format_interval

AWKWARD = "<script>$\\frac{$ & 脑\x07"
DAYS = [datetime.date(2026, 1, day) for day in (1, 9)]
KINDS = {
    "bars": lambda: plots.bars([AWKWARD, "b"], [1, 2], "c", theme=DARK),
    "histogram": lambda: plots.histogram([1, 2, 2], "c", x_label=AWKWARD),
    "lines": lambda: plots.lines({AWKWARD: (DAYS, [0, 1]), "_b": (DAYS, [1, 0])}, "c"),
    "scatter": lambda: plots.scatter({AWKWARD: ([0], [1]), "b": ([], [])}, "c", diagonal=True),
    "forest": lambda: plots.forest(
        [plots.Interval(AWKWARD, 0.5, 0.4, 0.6), plots.Interval("all", 0.5, summary=True)], "c"
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_plot_keeps_text_as_text_and_repeats_exactly(kind):
    svg = KINDS[kind]().svg
    assert "<script>$\\frac{$ & 脑" in "".join(ElementTree.fromstring(svg).itertext())
    assert svg == KINDS[kind]().svg


def test_a_report_escapes_every_text_and_formats_numbers():
    table = Table([AWKWARD, "n"], [[AWKWARD, 12345], [None, -0.0001]], AWKWARD)
    blocks = [AWKWARD, table, Facts({AWKWARD: AWKWARD}), plots.bars([], [], AWKWARD)]
    html = Report(AWKWARD, [Section(AWKWARD, blocks), Section("b", blocks, folded=True)]).html()
    assert "<script" not in html
    assert '<td class="number">12,345</td>' in html
    assert '<td>–</td><td class="number">0.000</td>' in html
    assert html.count('src="data:image/svg+xml') == 2


def test_an_interval_is_left_out_where_there_is_none():
    assert format_interval(0.5, (0.25, 0.75), 2) == "0.50 (0.25 to 0.75)"
    assert format_interval(0.5, None) == "0.500"

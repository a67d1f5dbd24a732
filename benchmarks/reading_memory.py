"""Whether the reading page's memory stays flat over 50 cases, each loaded whole in three planes."""

import click

from benchmarks.reading_site import READ, Site, head_series, serving
from benchmarks.timing import Row, print_table

CASES, SETTLED = 50, 10


def measure(site: Site) -> tuple[float, int, int]:
    """MB of script heap and pixel buffers, DOM nodes and listeners, once garbage is collected."""
    site.page.wait_for_timeout(1000)
    for _ in range(2):
        site.devtools.send("HeapProfiler.collectGarbage")
    heap = site.devtools.send("Runtime.getHeapUsage")
    dom = site.devtools.send("Memory.getDOMCounters")
    size = heap["usedSize"] + heap["embedderHeapUsedSize"] + heap["backingStorageSize"]
    return size / 2**20, dom["nodes"], dom["jsEventListeners"]


@click.command()
@click.option("--slices", default=24, show_default=True, help="200 takes several minutes.")
def main(slices: int) -> None:
    figures, name = {}, ""
    with serving(head_series(slices), CASES + 1) as site:
        page = site.page
        page.goto(READ)
        site.wait_until_reading()
        page.keyboard.press("Alt+m")
        for number in range(1, CASES + 1):
            name = site.wait_until_reading(other_than=name)
            page.wait_for_function("() => !document.querySelector('.pane[data-waiting]')")
            page.keyboard.type("sdh\n")
            site.pass_unseen_slices()
            if number in (SETTLED, CASES):
                figures[number] = measure(site)
            page.keyboard.press("Control+Enter")
    kinds = zip(("Memory", "DOM nodes", "Listeners"), ("MB", "", ""), strict=True)
    rows = [
        Row(f"{work} at case {CASES}", late, unit, early, "within 10%", late <= 1.1 * early)
        for (work, unit), early, late in zip(kinds, figures[SETTLED], figures[CASES], strict=True)
    ]
    print_table(f"The reading page, {slices} slices a case", rows, peer=f"At case {SETTLED}")


if __name__ == "__main__":
    main()

"""Drawing with matplotlib: one look, the same bytes every time, and text that stays text."""

import base64
import io
import re
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Theme:
    text: str
    muted: str
    grid: str
    colours: tuple[str, ...]


LIGHT = Theme(
    "#1d252d", "#66727f", "#e2e6ea", ("#1f6f9b", "#c4661b", "#2e8555", "#b23b3b", "#7452a8")
)
"""For reports."""
DARK = Theme(
    "#c9d1d9", "#8d98a5", "#2a323b", ("#6cb6d9", "#e0b565", "#7fc49a", "#e88b84", "#b49ae0")
)
"""For pages: the colours of the site's style sheet."""

# matplotlib's settings are global to the process, and pages and jobs draw from several threads.
_DRAWING = threading.Lock()
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Plot:
    svg: str
    caption: str

    @property
    def uri(self) -> str:
        """The `src` of an `<img>`. Inlined, the SVG's styles would break a strict page policy."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()

    def darkened(self) -> "Plot":
        """A report's plot in the colours of a page."""
        colours = ((each.text, each.muted, each.grid, *each.colours) for each in (LIGHT, DARK))
        dark = dict(zip(*colours, strict=True))
        return Plot(re.sub("|".join(dark), lambda found: dark[found[0]], self.svg), self.caption)


def draw(
    paint: Callable[["Axes"], object],
    caption: str,
    *,
    x_label: str = "",
    y_label: str = "",
    size: tuple[float, float] = (5.2, 3.6),
    theme: Theme = LIGHT,
) -> Plot:
    """Let `paint` fill one pair of axes, `size` inches wide and high."""
    import matplotlib
    from matplotlib.figure import Figure

    text = io.StringIO()
    with _DRAWING, matplotlib.rc_context(_settings(theme)), warnings.catch_warnings():
        # Text is written as text, so the browser's fonts draw what matplotlib's own lack.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        figure = Figure(figsize=size)
        axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
        paint(axes)
        figure.savefig(
            text, format="svg", transparent=True, bbox_inches="tight", metadata={"Date": None}
        )
    return Plot(xml_text(text.getvalue()), caption)


def xml_text(text: str) -> str:
    """Without the control characters that would make a browser refuse the whole picture."""
    return _NOT_XML.sub(" ", text)


def _settings(theme: Theme) -> Any:
    from matplotlib.rcsetup import cycler

    return {
        "svg.hashsalt": "radquorum",
        "svg.fonttype": "none",
        "text.parse_math": False,
        "text.usetex": False,
        "text.color": theme.text,
        "font.size": 9,
        "font.sans-serif": ["DejaVu Sans", "Verdana"],
        "axes.prop_cycle": cycler(color=theme.colours),
        "axes.edgecolor": theme.muted,
        "axes.labelcolor": theme.text,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": theme.grid,
        "xtick.color": theme.muted,
        "ytick.color": theme.muted,
        "xtick.labelcolor": theme.text,
        "ytick.labelcolor": theme.text,
        "legend.frameon": False,
    }

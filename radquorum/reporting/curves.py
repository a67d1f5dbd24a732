"""Curves in the unit square, such as ROC curves, written straight as SVG.

A report has hundreds of them, and matplotlib takes a tenth of a second over each.
"""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import cycle

from radquorum.reporting.canvas import LIGHT, Plot, Theme, xml_text

_LEFT, _TOP, _SIDE, _LINE = 48, 10, 300, 17
_DASHES = ("none", "7 4", "2 3", "8 3 2 3")


def unit_curves(
    curves: Mapping[str, Sequence[tuple[float, float]]],
    caption: str,
    *,
    x_label: str,
    y_label: str,
    diagonal: bool = False,
    theme: Theme = LIGHT,
) -> Plot:
    """Each curve is its (x, y) points, from 0 to 1. The names stand beneath the axes."""

    def line(points: Sequence[tuple[float, float]], colour: str, more: str = "") -> str:
        path = " ".join(f"{_LEFT + x * _SIDE:.1f},{_TOP + (1 - y) * _SIDE:.1f}" for x, y in points)
        return f'<polyline points="{path}" fill="none" stroke="{colour}" {more}/>'

    def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
        return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" {more}>{escape(words)}</text>'

    bottom = _TOP + _SIDE
    parts = []
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        colour = theme.grid if tick else theme.muted
        parts += [line([(tick, 0), (tick, 1)], colour), line([(0, tick), (1, tick)], colour)]
        parts.append(text(_LEFT + tick * _SIDE, bottom + 16, f"{tick:.1f}"))
        parts.append(text(_LEFT - 6, bottom - tick * _SIDE + 4, f"{tick:.1f}", "end"))
    parts.append(text(_LEFT + _SIDE / 2, bottom + 34, x_label))
    parts.append(text(-_TOP - _SIDE / 2, 13, y_label, more='transform="rotate(-90)"'))
    if diagonal:
        parts.append(line([(0, 0), (1, 1)], theme.muted, 'stroke-dasharray="1 3"'))
    styles = zip(curves.items(), cycle(theme.colours), cycle(_DASHES))
    for row, ((name, points), colour, dashes) in enumerate(styles):
        style = f'stroke-width="2" stroke-dasharray="{dashes}" stroke-linejoin="round"'
        height = -(52 + row * _LINE) / _SIDE
        parts += [line(points, colour, style), line([(0, height), (0.09, height)], colour, style)]
        parts.append(text(_LEFT + 34, bottom + 56 + row * _LINE, name, "start"))
    size = f'width="{_LEFT + _SIDE + 16}" height="{bottom + 46 + len(curves) * _LINE}"'
    font = f'font-family="DejaVu Sans, Verdana, sans-serif" font-size="12" fill="{theme.text}"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>{"".join(parts)}</svg>'
    return Plot(xml_text(svg), caption)

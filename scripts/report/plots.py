"""The plots, as SVG."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from ..crossovers import rules
from ..runs import Row
from .views import Crossover, View, figure, is_batch, team_name

_WIN, _LOSS, _REST, _INK = "#2b6cb0", "#c4501b", "#d5dde6", "#1f2933"
_LINES = ("#2b6cb0", "#c4501b", "#2f855a", "#805ad5", "#b7791f", "#52606d")
_MARKERS = "osD^vP"
_LONGEST_LABEL = 44
_WIDTH, _BAR = 8.2, 0.235  # inches


def ratios(view: View, rows: Sequence[Row], *, titled: bool = False) -> str:
    """Each row against its hardest peer, on a scale where twice and half are equally far from 1."""
    hardest = [min(row.peers.items(), key=lambda pair: pair[1]) for row in rows]
    values = [ratio for _, ratio in hardest]
    with _style():
        axes = _bars(rows)
        axes.set_title(f"{_short(view.title, 56)} ({view.basis})" * titled, loc="left")
        colours = [_WIN if value >= 1 else _LOSS for value in values]
        axes.barh(range(len(rows)), [x - 1 for x in values], 0.68, left=1, color=colours)
        axes.set_xscale("log", base=2)
        low, high = min(*values, 1) / 1.08, max(*values, 2)
        high *= (high / low) ** 0.3  # room for the notes
        ticks = [2.0**power for power in range(-6, 11) if low <= 2.0**power <= high]
        axes.set_xlim(low, high)
        axes.set_xticks(ticks, [f"{tick:g}\u00d7" for tick in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.axvline(1, color=_INK, linewidth=0.9)
        axes.set_xlabel(f"The best peer's {view.unit} over ours: above 1\u00d7 is a win")
        for at, (team, value) in enumerate(hardest):
            _note(axes, f"{value:.2f}\u00d7 {_short(team_name(team), 18)}", max(value, 1), at)
        return _svg(axes)


def limits(rows: Sequence[Row]) -> str:
    shares = [row.ratios["limit"] for row in rows]
    with _style():
        axes = _bars(rows)
        axes.barh(range(len(rows)), 1, 0.68, color=_REST)
        axes.barh(range(len(rows)), shares, 0.68, color=_WIN)
        axes.set_xlim(0, 1.32)
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "25%", "50%", "75%", "100%"])
        axes.set_xlabel("The share of the cycles that the multiplies alone would take")
        for at, (row, share) in enumerate(zip(rows, shares, strict=True)):
            _note(axes, f"{figure(row.cost * share)} of {figure(row.cost)}", 1, at)
        return _svg(axes)


def crossover(view: View, table: Crossover) -> str:
    """Costs grow a hundredfold across the sizes, so each is shown over the best at its size."""
    with _style():
        axes = Figure((_WIDTH / 1.6, 3.3), layout="constrained").subplots()
        for rule in table.rules:
            at = rules(table.op).index(rule)  # so that a rule has one colour in every plot
            sizes = sorted(bits for bits, costs in table.costs.items() if rule in costs)
            extra = [table.costs[x][rule] / min(table.costs[x].values()) - 1 for x in sizes]
            colour, marker = _LINES[at % len(_LINES)], _MARKERS[at % len(_MARKERS)]
            axes.plot(sizes, extra, color=colour, marker=marker, markersize=4, label=rule)
        axes.set_xscale("log", base=2)
        axes.set_xticks(list(table.costs), [str(bits) for bits in table.costs])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set(xlabel="Bits", ylabel=f"More {view.unit} than the best rule")
        axes.set_title(_short(f"{table.op} on {table.backend} ({view.basis})"), loc="left")
        axes.grid(axis="y")
        axes.legend(frameon=False, ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.2))
        return _svg(axes)


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        # The reader's browser sets the text, and may have glyphs that this font lacks.
        warnings.filterwarnings("ignore", "Glyph")
        matplotlib.rcdefaults()
        matplotlib.rc("text", parse_math=False, color=_INK)  # a name with dollars is no formula
        matplotlib.rc("svg", fonttype="none", hashsalt="limbsmith")
        matplotlib.rc("font", size=9, **{"sans-serif": ["DejaVu Sans", "Verdana"]})
        matplotlib.rc("axes", axisbelow=True, edgecolor="#9aa5b1", titlesize=10)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("grid", color="#e8ecf0")
        yield


def _bars(rows: Sequence[Row]) -> Axes:
    axes = Figure((_WIDTH, 0.95 + _BAR * len(rows)), layout="constrained").subplots()
    labels = [f"{x.field} {x.op}, {x.backend}{', each' * is_batch(x)}" for x in rows]
    axes.set_yticks(range(len(rows)), [_short(label) for label in labels])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return axes


def _note(axes: Axes, text: str, x: float, y: int) -> None:
    axes.annotate(text, (x, y), (4, 0), textcoords="offset points", va="center", fontsize=8.5)


def _short(text: str, most: int = _LONGEST_LABEL) -> str:
    return text if len(text) <= most else text[: most - 1] + "\u2026"


def _svg(axes: Axes) -> str:
    assert isinstance(axes.figure, Figure)
    text = io.StringIO()
    unsigned = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    axes.figure.savefig(text, format="svg", metadata=unsigned)
    return text.getvalue()[text.getvalue().index("<svg") :]

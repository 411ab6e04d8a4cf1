"""Figures for a paper: readable in greyscale, and with lines that coincide all still visible."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import NormalDist
from textwrap import fill
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator
from matplotlib.transforms import offset_copy

from voxmix.files import atomic

Rows = list[dict[str, Any]]
mpl.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "grid.color": "0.92",
        "legend.frameon": False,
        "legend.handlelength": 3.5,
        "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
        "text.parse_math": False,  # A dollar in a name is a dollar.
    }
)
# Later lines are thinner and darker with smaller marks, so each shows on top of the one before.
_STYLES: list[dict[str, Any]] = [
    {"color": "#8fbfe0", "linewidth": 3.2, "linestyle": "-", "marker": "o", "markersize": 10},
    {"color": "#c8540a", "linewidth": 1.6, "linestyle": "--", "marker": "s", "markersize": 5.5},
    {"color": "#000000", "linewidth": 1.1, "linestyle": ":", "marker": "x", "markersize": 4},
    {"color": "#00875f", "linewidth": 1.2, "linestyle": "-.", "marker": "^", "markersize": 6},
    {
        "color": "#b0569a",
        "linewidth": 1.2,
        "linestyle": (0, (7, 2)),
        "marker": "D",
        "markersize": 4,
    },
    {"color": "#24408e", "linewidth": 1.0, "linestyle": "-", "marker": "+", "markersize": 7},
    {
        "color": "#8a6d00",
        "linewidth": 1.0,
        "linestyle": (0, (3, 1, 1, 1, 1, 1)),
        "marker": "v",
        "markersize": 5,
    },
]
_SETTINGS = {
    "condition": "Condition",
    "normalize": "Normalisation",
    "mixtures": "Mixtures",
    "snr_db": "SNR (dB)",
    "test_seconds": "Test length (s)",
    "alpha": "α",
    "fuzziness": "Fuzziness m",
}
_ERROR = "Identification error rate (%)"
_INTERVALS = "bars: 95% bootstrap over speakers"


def save(figure: Figure, png: Path) -> None:
    for suffix, metadata in (("png", {"Software": None}), ("pdf", {"CreationDate": None})):
        with atomic(png.with_suffix(f".{suffix}")) as file:
            figure.savefig(file, format=suffix, dpi=200, metadata=metadata)
        figure.set_layout_engine("none")  # Laid out once, for both.


def _canvas(title: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.2, 3.7), layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label, title=fill(title, 70))
    return figure, axes


def _grouped(rows: Rows, name: Callable[[dict[str, Any]], str]) -> dict[str, Rows]:
    groups = defaultdict(list)
    for row in rows:
        groups[name(row)].append(row)
    return groups


def _lines(axes: Axes, groups: dict[str, Rows], x: str, y: str, marks: int = 1) -> list[Any]:
    """One line for each group, with error bars where the rows have intervals."""
    handles = []
    for index, rows in enumerate(groups.values()):
        style: dict[str, Any] = _STYLES[index % len(_STYLES)] | {"markerfacecolor": "none"}
        xs, ys = [row[x] for row in rows], [row[y] for row in rows]
        if "ci_low" in rows[0]:
            lows, highs = ([row[end] for row in rows] for end in ("ci_low", "ci_high"))
            aside = 2.5 * (index - (len(groups) - 1) / 2)
            shift = offset_copy(axes.transData, axes.get_figure(root=True), aside, units="points")
            axes.vlines(xs, lows, highs, color=style["color"], linewidth=0.8, transform=shift)
            axes.update_datalim([(xs[0], max(highs))])
        handles += axes.plot(
            xs, ys, markevery=(index % marks, marks) if marks > 1 else 1, clip_on=marks > 1, **style
        )
    return handles


def _system_lines(axes: Axes, rows: Rows, x: str, y: str, corner: Any, marks: int = 1) -> None:
    groups = _grouped(rows, lambda row: row["system"].replace("FUZZY-MAP", "FUZZY MAP"))
    axes.legend(_lines(axes, groups, x, y, marks), list(groups), loc=corner)


def error_rates(rows: Rows, title: str) -> Figure:
    figure, axes = _canvas(title, f"Number of speakers ({_INTERVALS})", _ERROR)
    _system_lines(axes, rows, "speakers", "error_percent", "upper left")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set(xlim=(0, None), ylim=(0, None))
    return figure


def det(rows: Rows, title: str) -> Figure:
    figure, axes = _canvas(title, "False accepts (%)", "Misses (%)")

    def deviate(percent: float) -> float:
        return NormalDist().inv_cdf(min(max(percent / 100, 1e-6), 1 - 1e-6))

    rows = [
        row | {"x": deviate(row["false_accept_percent"]), "y": deviate(row["miss_percent"])}
        for row in rows
    ]
    _system_lines(axes, rows, "x", "y", "upper right", marks=12)
    ticks = [0.01, 0.1, 1, 5, 20, 50]
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(list(map(deviate, ticks)), [f"{tick:g}" for tick in ticks])
    axes.set(xlim=(deviate(0.01), 0), ylim=(deviate(0.1), 0))
    return figure


def open_set(rows: Rows, title: str) -> Figure:
    figure, axes = _canvas(
        title, "Strangers' utterances accepted (%)", "Known utterances named rightly (%)"
    )
    _system_lines(
        axes, rows, "false_accept_percent", "named_rightly_percent", "lower right", marks=8
    )
    axes.set(xlim=(0, 50), ylim=(0, 102))
    return figure


def reliability(rows: Rows, title: str) -> Figure:
    """How often each claim is right, above how often it is made: a rare claim says little."""
    figure = Figure(figsize=(5.2, 4.8), layout="constrained")
    right, made = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    right.plot([0, 100], [0, 100], color="0.6", linewidth=0.8)
    _system_lines(right, rows, "claimed_percent", "right_percent", "lower right")
    right.set(title=fill(title, 70), ylabel="Right (%)", xlim=(0, 104), ylim=(-6, 104))
    _lines(made, _grouped(rows, lambda row: row["system"]), "claimed_percent", "trials")
    made.set(xlabel="Claimed probability (%)", ylabel="Utterances", yscale="log")
    made.yaxis.set(major_formatter="{x:g}", minor_locator=NullLocator())
    return figure


def sweep(rows: Rows, axis: str, title: str) -> Figure:
    """Error against one setting, with a panel for each condition and a line for the rest."""
    varied = [
        name for name in _SETTINGS if name != axis and len({row.get(name) for row in rows}) > 1
    ]
    panels = _grouped(rows, lambda row: row["condition"] if "condition" in varied else "")
    values = list(dict.fromkeys(row[axis] for row in rows))
    if not any(isinstance(value, str) for value in values):
        values.sort()

    def line_name(row: dict[str, Any]) -> str:
        return ", ".join(
            [
                row["system"],
                *(
                    f"{_SETTINGS[name].lower()} {row[name]}"
                    for name in varied
                    if name != "condition"
                ),
            ]
        )

    figure = Figure(figsize=(max(5.2, 2.9 * len(panels)), 3.9), layout="constrained")
    for axes, (condition, own) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        placed = sorted(
            (row | {"place": values.index(row[axis])} for row in own), key=lambda row: row["place"]
        )
        groups = _grouped(placed, line_name)
        handles = _lines(axes, groups, "place", "error_percent")
        axes.set_xticks(
            range(len(values)),
            [str(value).replace("-", "−") if axis != "condition" else value for value in values],
        )
        axes.set(
            title=condition, xlabel=_SETTINGS[axis], xlim=(-0.4, len(values) - 0.6), ylim=(0, None)
        )
    figure.axes[0].set_ylabel(_ERROR)
    figure.suptitle(fill(f"{title} ({_INTERVALS})", 70 + 30 * (len(panels) - 1)), fontsize=9)
    figure.legend(handles, list(groups), loc="outside lower center", ncols=2)
    return figure


BY_TABLE = {
    "error_rates": error_rates,
    "det": det,
    "open_set_curve": open_set,
    "reliability": reliability,
}

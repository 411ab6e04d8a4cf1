"""Figures for a paper: readable in greyscale, and with lines that coincide all still visible.

Each takes rows of a table, with one more column: `line`, the name in the legend.
"""

from collections import Counter
from pathlib import Path
from statistics import NormalDist
from textwrap import fill
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator
from matplotlib.transforms import offset_copy

from voxmix.files import atomic
from voxmix.reporting.styles import line_style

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
_DET_TICKS = (0.01, 0.1, 1, 5, 20, 50, 80, 95)
_MARK_SPACING = 0.1  # Of the diagonal of the axes.


def save(figure: Figure, png: Path) -> None:
    for suffix, metadata in (("png", {"Software": None}), ("pdf", {"CreationDate": None})):
        with atomic(png.with_suffix(f".{suffix}")) as file:
            figure.savefig(file, format=suffix, metadata=metadata)
        figure.set_layout_engine("none")  # Laid out once, for both.


def named_lines(rows: pd.DataFrame) -> pd.DataFrame:
    """With the column `line`: the system, and its real size where that is not `mixtures`."""
    own_size = rows.components.notna() & (rows.components != rows.mixtures.astype(str))
    sizes = (" (" + rows.components + " components)").where(own_size, "")
    return rows.assign(line=rows.system.replace("FUZZY-MAP", "FUZZY MAP") + sizes)


def _figure(wider: float = 1, taller: float = 1) -> Figure:
    width, height = mpl.rcParams["figure.figsize"]
    return Figure(figsize=(width * wider, height * taller), layout="constrained")


def _canvas(title: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = _figure()
    return figure, figure.add_subplot(xlabel=x_label, ylabel=y_label, title=_wrapped(title, figure))


def _wrapped(title: str, figure: Figure) -> str:
    return fill(title, int(121 * figure.get_figwidth() / mpl.rcParams["font.size"]))


def _lines(axes: Axes, rows: pd.DataFrame, x: str, y: str, **options: Any) -> dict[str, Any]:
    """One line for each name, with error bars where the rows have intervals."""
    handles, lines, drawn = {}, rows.groupby("line", sort=False), Counter[str]()
    for index, (name, own) in enumerate(lines):
        style = line_style(system := own.system.iloc[0], drawn[system])
        drawn[system] += 1
        if "ci_low" in own:
            aside = 2.5 * (index - (lines.ngroups - 1) / 2)
            shift = offset_copy(axes.transData, axes.get_figure(root=True), aside, units="points")
            axes.vlines(
                own[x],
                own.ci_low,
                own.ci_high,
                color=style["color"],
                linewidth=0.8,
                transform=shift,
            )
            axes.update_datalim([(own[x].iloc[0], own.ci_high.max())])
        # Thick lines lie under thin ones, in whatever order the systems are listed.
        style |= {"zorder": 2 + 1 / style["linewidth"], "clip_on": False, **options}
        [handles[name]] = axes.plot(own[x].to_numpy(), own[y].to_numpy(), **style)
    return handles


def _legend(axes: Axes, handles: dict[str, Any], corner: Any) -> None:
    axes.legend(list(handles.values()), list(handles), loc=corner)


def error_rates(rows: pd.DataFrame, title: str) -> Figure:
    figure, axes = _canvas(title, f"Number of speakers ({_INTERVALS})", _ERROR)
    _legend(axes, _lines(axes, rows, "speakers", "error_percent"), "upper left")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set(xlim=(0, None), ylim=(0, None))
    return figure


def _deviate(percent: float) -> float:
    return NormalDist().inv_cdf(min(max(percent / 100, 1e-7), 1 - 1e-7))


def det(rows: pd.DataFrame, title: str) -> Figure:
    figure, axes = _canvas(title, "False accepts (%)", "Misses (%)")
    worst = (
        rows[["false_accept_percent", "miss_percent"]].max(axis=1).groupby(rows.line).min().max()
    )
    top = _deviate(50 if worst < 25 else 95)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(list(map(_deviate, _DET_TICKS)), [f"{tick:g}" for tick in _DET_TICKS])
    axes.set(xlim=(_deviate(0.01), top), ylim=(_deviate(0.1), top))
    rows = rows.assign(x=rows.false_accept_percent.map(_deviate), y=rows.miss_percent.map(_deviate))
    handles = _lines(axes, rows, "x", "y", clip_on=True)
    _mark_inside(axes, list(handles.values()))
    _legend(axes, handles, "upper right")
    return figure


def _mark_inside(axes: Axes, lines: list[Any]) -> None:
    """Evenly spaced markers, and none so near an edge that it would be cut in half."""
    for line in lines:
        points = axes.transLimits.transform(line.get_xydata())
        marked: list[int] = []
        for place in np.flatnonzero((np.abs(points - 0.5) < 0.47).all(axis=1)):
            if not marked or np.hypot(*points[place] - points[marked[-1]]) > _MARK_SPACING:
                marked.append(int(place))
        line.set_markevery(marked)


def open_set(rows: pd.DataFrame, title: str) -> Figure:
    figure, axes = _canvas(
        title, "Strangers' utterances accepted (%)", "Known utterances named rightly (%)"
    )
    axes.set(xlim=(0, 50), ylim=(0, 104))
    handles = _lines(axes, rows, "false_accept_percent", "named_rightly_percent", clip_on=True)
    _mark_inside(axes, list(handles.values()))
    _legend(axes, handles, "lower right")
    return figure


def reliability(rows: pd.DataFrame, title: str) -> Figure:
    """How often each claim is right, above how often it is made: a rare claim says little."""
    figure = _figure(taller=1.3)
    right, made = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    right.plot([0, 100], [0, 100], color="0.6", linewidth=0.8)
    _legend(right, _lines(right, rows, "claimed_percent", "right_percent"), "best")
    right.set(title=_wrapped(title, figure), ylabel="Right (%)", xlim=(0, 104), ylim=(-6, 104))
    _lines(made, rows, "claimed_percent", "trials")
    made.set(xlabel="Claimed probability (%)", ylabel="Utterances", yscale="log")
    made.yaxis.set(major_formatter="{x:g}", minor_locator=NullLocator())
    return figure


def _shown(value: object) -> str:
    return f"{value:g}".replace("-", "−") if isinstance(value, int | float) else str(value)


def sweep(rows: pd.DataFrame, axis: str, title: str) -> Figure:
    """Error against one setting, with a panel for each condition and a line for the rest."""
    varied = [name for name in _SETTINGS if name != axis and rows[name].nunique() > 1]
    for name in varied:
        if name != "condition":
            rows = rows.assign(
                line=rows.line + f", {_SETTINGS[name].lower()} " + rows[name].map(_shown)
            )
    values = rows[axis].unique().tolist()
    if pd.api.types.is_numeric_dtype(rows[axis]):
        values.sort()
    rows = rows.assign(
        place=rows[axis].map(values.index), panel=rows.condition if "condition" in varied else ""
    )
    panels = rows.groupby("panel", sort=False)
    figure = _figure(wider=max(1, 0.56 * panels.ngroups), taller=1.05)
    for axes, (condition, own) in zip(
        figure.subplots(1, panels.ngroups, squeeze=False)[0], panels, strict=True
    ):
        handles = _lines(axes, own.sort_values("place", kind="stable"), "place", "error_percent")
        axes.set_xticks(range(len(values)), list(map(_shown, values)))
        axes.set(
            title=condition, xlabel=_SETTINGS[axis], xlim=(-0.4, len(values) - 0.6), ylim=(0, None)
        )
    figure.axes[0].set_ylabel(_ERROR)
    figure.suptitle(_wrapped(f"{title} ({_INTERVALS})", figure))
    figure.legend(list(handles.values()), list(handles), loc="outside lower center", ncols=2)
    return figure


def studies(rows: pd.DataFrame) -> Figure:
    """A panel for each study's `title`, with a row for each system, on one scale of errors."""
    panels = rows.groupby("title", sort=False)
    figure = _figure(taller=0.15 + 0.055 * len(rows) + 0.1 * panels.ngroups)
    column = figure.subplots(
        panels.ngroups, sharex=True, squeeze=False, height_ratios=panels.size()
    )[:, 0]
    for axes, (title, own) in zip(column, panels, strict=True):
        for place, row in enumerate(own.itertuples()):
            style = line_style(row.system)
            axes.hlines(place, row.ci_low, row.ci_high, color=style["color"], linewidth=0.8)
            axes.plot(row.error_percent, place, clip_on=False, **style)
        axes.set_yticks(range(len(own)), own.line)
        axes.set_ylim(len(own) - 0.5, -0.5)
        axes.set_title(fill(title, 42), loc="left")
        axes.yaxis.grid(False)
    axes.set(xlabel=f"{_ERROR}\n({_INTERVALS})", xlim=(0, None))
    return figure


BY_TABLE = {
    "error_rates": error_rates,
    "det": det,
    "open_set_curve": open_set,
    "reliability": reliability,
}

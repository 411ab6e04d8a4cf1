"""How figures look. A system keeps its colour and marker in every study."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style

from voxmix.errors import InputError
from voxmix.seeds import digest

_OURS = Path(__file__).with_name("voxmix.mplstyle")
_KEYS = ("color", "linewidth", "linestyle", "marker", "markersize")
# The papers' three often coincide, so each is thinner and darker than the one under it.
_BUILT_IN = {
    "ML": ("#8fbfe0", 3.2, "-", "o", 10),
    "MAP": ("#c8540a", 1.6, "--", "s", 5.5),
    "FUZZY-MAP": ("#000000", 1.1, ":", "x", 4),
    "ALPHA": ("#00875f", 1.2, "-.", "^", 6),
    "UBM": ("#b0569a", 1.2, (0, (7, 2)), "D", 4),
    "IVECTOR": ("#8a6d00", 1.2, (0, (3, 1, 1, 1, 1, 1)), "v", 5),
    "NEURAL": ("#d1003f", 1.2, "--", "P", 6),
    "HYBRID": ("#5b2a86", 1.2, "-.", "*", 7),
    "FUSED": ("#24408e", 1.2, "-", "+", 7),
}
_COLOURS = (
    "#e6194b",
    "#3cb44b",
    "#4363d8",
    "#f58231",
    "#911eb4",
    "#469990",
    "#9a6324",
    "#800000",
    "#6b6b6b",
    "#d62ec8",
    "#808000",
)
_MARKERS = ("<", ">", "p", "h", "*", "P", "X", "d", "1", "2", "3", "4", "8")
_DASHES = ("-", "--", "-.", ":", (0, (7, 2)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 3)))


def line_style(system: str, variant: int = 0) -> dict[str, Any]:
    """From the name alone. A system's further lines in one figure differ in their dashes."""
    number = int(digest(system), 16)
    drawn = [each[number % len(each)] for each in (_COLOURS, _DASHES, _MARKERS)]
    style = dict(
        zip(_KEYS, _BUILT_IN.get(system, (drawn[0], 1.2, drawn[1], drawn[2], 6)), strict=True)
    )
    if variant:
        others = [dashes for dashes in _DASHES if dashes != style["linestyle"]]
        style["linestyle"] = others[(variant - 1) % len(others)]
    return style | {"markerfacecolor": style["color"] if variant % 2 else "none"}


@contextmanager
def styled(style: str | None) -> Iterator[None]:
    """Our style, then the user's: a file, or the name of one of Matplotlib's."""
    if style and style not in mpl.style.available and not Path(style).is_file():
        raise InputError(
            f"style: {style} is neither a file nor a Matplotlib style. Check the path."
        )
    # Whatever the style says, a dollar in a name is a dollar, and no name is run through TeX.
    as_text = {"text.parse_math": False, "text.usetex": False}
    with mpl.style.context([str(_OURS), *([style] if style else []), as_text]):
        yield

"""Tables for a terminal."""

from collections.abc import Sequence
from typing import Any

from tabulate import tabulate


def text_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    # A name must not be able to steer the terminal.
    return tabulate([list(map(printable, row)) for row in rows], headers, disable_numparse=True)


def printable(text: str) -> str:
    return text if text.isprintable() else ascii(text)


def summary(tables: dict[str, list[dict[str, Any]]], corpus: dict[str, Any], label: str) -> str:
    """A finished study's error rates. Sizes that a system ignores give it one row."""
    headers = ["system", "components", "error %", "95% interval", "difference", "p"]
    rows = [
        [
            row["system"],
            row.get("components", ""),
            f"{row['error_percent']:.2f}",
            f"{row['ci_low']:.2f} to {row['ci_high']:.2f}",
            *(
                [f"{row['difference']:+.2f}", f"{row['p_value']:.2g}"]
                if "difference" in row
                else ["", ""]
            ),
        ]
        for row in tables["systems"]
    ]
    if "verification" in tables:
        headers += ["EER %", "minDCF"]
        for cells, row in zip(rows, tables["verification"], strict=True):
            cells += [f"{row['eer_percent']:.2f}", f"{row['min_dcf']:.3f}"]
    heading = (
        f"{printable(label)}: {corpus['speakers']} speakers, {tables['systems'][0]['trials']} tests"
    )
    if corpus["skipped"]:
        heading += f", {corpus['skipped']} bad files skipped"
    return f"\n{heading}\n{text_table(headers, list(dict.fromkeys(map(tuple, rows))))}"

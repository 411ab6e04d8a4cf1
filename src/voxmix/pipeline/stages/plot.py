"""Draw one figure, as PNG and PDF."""

from pathlib import Path
from typing import Any

from voxmix.reporting import plots
from voxmix.reporting.styles import styled
from voxmix.reporting.tables import read_table


def run(table: str, systems: str, figure: dict[str, Any], output: str) -> None:
    rows, sizes = read_table(table), read_table(systems)
    for column, value in figure["rows"].items():
        rows = rows[rows[column] == value]
    title = figure["corpus"]
    conditions = rows.condition.dropna().unique() if figure["axis"] else []
    if (
        len(conditions) < 2
        and (condition := next(iter(conditions), figure["condition"])) != "clean"
    ):
        title += f", condition {condition}"
    if skipped := sizes.skipped_files.iloc[0]:
        title += f"; {skipped} bad files skipped"
    with styled(figure["style"]):
        if figure["axis"]:
            drawn = plots.sweep(plots.named_lines(rows), figure["axis"], title)
        else:
            rows = rows.merge(sizes[["system", "mixtures", "components"]], how="left")
            if (rows.components == str(mixtures := figure["rows"]["mixtures"])).any():
                title += f": {mixtures} mixtures"
            drawn = plots.BY_TABLE[figure["table"]](plots.named_lines(rows), title)
        plots.save(drawn, Path(output))
    print(f"Drew {output}.")

"""Draw one figure, as PNG and PDF."""

from pathlib import Path
from typing import Any

from voxmix.files import read_json
from voxmix.reporting import plots


def run(
    output: str,
    summary: str,
    label: str,
    condition: str,
    table: str,
    rows: dict[str, Any],
    axis: str | None = None,
) -> None:
    tables = read_json(summary)["tables"]
    chosen = [row for row in tables[table] if rows.items() <= row.items()]
    conditions = {row.get("condition", condition) for row in chosen}
    if len(conditions) == 1 and conditions != {"clean"}:
        label += f", condition {conditions.pop()}"
    if skipped := len(tables.get("skipped", [])):
        label += f"; {skipped} bad files skipped"
    if axis:
        figure = plots.sweep(chosen, axis, label)
    else:
        mixtures = rows["mixtures"]
        own_size = {
            row["system"]
            for row in tables["systems"]
            if row["mixtures"] == mixtures and row["components"] != [mixtures]
        }
        chosen = [
            row | {"system": row["system"] + " (own size)" * (row["system"] in own_size)}
            for row in chosen
        ]
        figure = plots.BY_TABLE[table](chosen, f"{label}: {mixtures} mixtures")
    plots.save(figure, Path(output))
    print(f"Drew {output}.")

"""Write the study's page, its LaTeX table and its provenance."""

from pathlib import Path
from typing import Any

from voxmix.files import read_json, write_json, write_text
from voxmix.reporting.latex import systems_table
from voxmix.reporting.page import render
from voxmix.reporting.provenance import provenance


def run(
    output: str,
    summary: str,
    figures: dict[str, str],
    config: dict[str, Any],
    label: str,
    synthetic: bool,
    code: str,
) -> None:
    results, folder = read_json(summary), Path(output).parent
    origin = provenance(config, results["corpus"], synthetic, code)
    write_json(folder / "provenance.json", origin, indent=2)
    write_text(folder / "tables/systems.tex", systems_table(results["tables"]["systems"], label))
    images = {name: Path(path).read_bytes() for name, path in figures.items()}
    write_text(output, render(results, images, origin, label))
    print(f"Open {output}.")

"""Write the study's page, its LaTeX table and its provenance, and show the error rates."""

import re
import sys
from pathlib import Path
from typing import Any

from voxmix.files import read_json, write_json, write_text
from voxmix.reporting.columns import COLUMNS, ONE_ROW_AN_UTTERANCE
from voxmix.reporting.latex import systems_table
from voxmix.reporting.page import render
from voxmix.reporting.provenance import provenance
from voxmix.reporting.studies import score_files
from voxmix.reporting.tables import as_rows, read_table
from voxmix.reporting.terminal import summary

_OUR_FIGURE = re.compile(r"(error_rate|det|open_set_curve|reliability)_\d+|sweep_.+")


def run(
    tables: list[str],
    figures: list[str],
    scores: list[str],
    corpus: str,
    study: dict[str, Any],
    output: str,
) -> None:
    folder, facts, label = Path(output).parent, read_json(corpus), study["label"]
    small = [path for path in map(Path, tables) if path.stem not in ONE_ROW_AN_UTTERANCE]
    rows = {path.stem: as_rows(read_table(path)) for path in small}
    origin = provenance(study["config"], facts, study["synthetic"], study["code"]) | {
        "label": label
    }
    write_json(folder / "provenance.json", origin, indent=2)
    write_text(folder / "tables/systems.tex", systems_table(rows["systems"], facts, label))
    images = {path.stem: path.read_bytes() for path in map(Path, figures)}
    write_text(output, render(rows, images, origin))
    _remove_outdated(folder, {Path(path).with_suffix("") for path in [*tables, *figures, *scores]})
    print(f"{summary(rows, facts, label)}\n\nReport: {output}\n", file=sys.stderr)


def _remove_outdated(folder: Path, current: set[Path]) -> None:
    """What earlier settings or a killed job left would not match the provenance beside it."""
    ours = [
        *(folder / f"tables/{name}.csv" for name in COLUMNS),
        *(
            path
            for kind in ("png", "pdf")
            for path in folder.glob(f"figures/*.{kind}")
            if _OUR_FIGURE.fullmatch(path.stem)
        ),
        *score_files(folder).values(),
        *(
            path
            for name in ("tables", "figures", "scores")
            for path in folder.glob(f"{name}/.*.partial")
        ),
    ]
    for path in ours:
        if path.with_suffix("") not in current:
            path.unlink(missing_ok=True)

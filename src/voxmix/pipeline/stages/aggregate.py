"""Gather the decisions of the study's systems into tables."""

from pathlib import Path
from typing import Any

import pandas as pd

from voxmix.evaluation.decisions import Labelled
from voxmix.evaluation.summaries import summarise
from voxmix.files import read_json
from voxmix.reporting.tables import read_table, write_table


def run(
    runs: list[Labelled],
    room: list[Labelled],
    corpus: str,
    utterances: str,
    settings: dict[str, Any],
    output: list[str],
) -> None:
    facts = read_json(corpus)
    manifest = read_table(utterances) if facts["breakdown"] else None
    tables = summarise(runs, room, facts, manifest, settings)
    for path in output:
        write_table(path, tables.get(Path(path).stem, pd.DataFrame()))
    print(f"Wrote {len(output)} tables.")

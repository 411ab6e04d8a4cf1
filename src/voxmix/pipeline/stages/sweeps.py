"""Write the table of every sweep."""

from typing import Any

from voxmix.evaluation.decisions import Labelled
from voxmix.evaluation.sweeps import sweep_table
from voxmix.reporting.tables import write_table


def run(runs: list[Labelled], settings: dict[str, Any], output: str) -> None:
    write_table(output, sweep_table(runs, settings["reference"], settings["seed"]))
    print(f"Summarised {len(runs)} runs.")

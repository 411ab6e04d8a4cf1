"""Write every trial's ratio, and measure each system's verification."""

from typing import Any

import pandas as pd

from voxmix.evaluation.decisions import Labelled, read_decisions
from voxmix.evaluation.detection import thinned
from voxmix.evaluation.ratios import measure, read_ratios
from voxmix.evaluation.verification import detection_curve
from voxmix.reporting.tables import write_table, write_tables

TOP = (1, 3, 5)


def run(
    runs: list[Labelled], settings: dict[str, Any], verification: str, det: str, trials: str
) -> None:
    """Each of `runs` has its ratios in "files", and its "decisions"."""
    rows, points = [], []

    def measured(label: Labelled) -> pd.DataFrame:
        named = {key: label[key] for key in ("system", "mixtures")}
        table = pd.concat([read_ratios(path) for path in label["files"]], ignore_index=True)
        ranks = read_decisions(label["decisions"]).query("known")["rank"]
        top = {f"top{k}_percent": 100 * (ranks <= k).mean() for k in TOP}
        rows.append(named | top | measure(table, settings["target_prior"], settings["seed"]))
        for missed, accepted in thinned(*detection_curve(table.llr, table.target)):
            points.append(
                named | {"false_accept_percent": 100 * accepted, "miss_percent": 100 * missed}
            )
        return table.assign(**named)

    write_tables(trials, map(measured, runs))
    write_table(verification, pd.DataFrame(rows))
    write_table(det, pd.DataFrame(points))
    print(f"Measured {len(rows)} runs.")

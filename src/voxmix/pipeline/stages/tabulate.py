"""Join rows that other jobs wrote as JSON into one table."""

import pandas as pd

from voxmix.evaluation.decisions import Labelled, with_holm
from voxmix.files import read_json
from voxmix.reporting.tables import write_table


def run(runs: list[Labelled], output: str) -> None:
    rows = [
        label | row for label in runs for path in label["files"] for row in read_json(path)["rows"]
    ]
    write_table(output, with_holm(pd.DataFrame(rows)))
    print(f"Wrote {len(rows)} rows.")

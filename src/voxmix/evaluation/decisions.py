"""The files that the rule `identify` writes, as data frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from voxmix.evaluation.intervals import error_rate, holm, paired_difference

Labelled = dict[str, Any]  # A run's columns in a table, and its "files": one for each fold.


def read_decisions(paths: Sequence[str]) -> pd.DataFrame:
    """One row a test, pooled over the folds."""
    folds = []
    for path in paths:
        with np.load(path) as arrays:
            names = [name for name in arrays if name.startswith("column/")]
            folds.append(
                pd.DataFrame({name.removeprefix("column/"): arrays[name] for name in names})
            )
    pooled = pd.concat(folds).sort_values(
        ["speaker", "utterance"], kind="stable", ignore_index=True
    )
    return pooled.assign(wrong=(pooled.decided != pooled.speaker).astype(float))


def errors(tests: pd.DataFrame, seed: int, column: str = "wrong") -> dict[str, float]:
    return error_rate(tests[column].to_numpy(), tests.speaker.to_numpy(str), seed)


def compared(tests: pd.DataFrame, reference: pd.DataFrame, seed: int) -> dict[str, float]:
    """Both hold the same tests in the same order."""
    speakers = tests.speaker.to_numpy(str)
    return paired_difference(tests.wrong.to_numpy(), reference.wrong.to_numpy(), speakers, seed)


def with_holm(table: pd.DataFrame) -> pd.DataFrame:
    """Each p-value, corrected for all the comparisons in the table."""
    tested = table.get("p_value", pd.Series(dtype=float)).dropna()
    return table.assign(p_holm=pd.Series(holm(tested.to_numpy()), tested.index))

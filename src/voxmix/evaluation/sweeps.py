"""Each point of each sweep, averaged over its seeds and paired with the reference system."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from voxmix.evaluation.decisions import Labelled, compared, errors, read_decisions, with_holm


def sweep_table(runs: list[Labelled], reference: str, seed: int) -> pd.DataFrame:
    tables = []
    for _, sweep in pd.DataFrame(runs).groupby("sweep", sort=False):
        sweep = sweep.dropna(axis="columns", how="all")
        varied = sweep.columns.difference(["system", "seed", "files", "components"]).tolist()
        rows = [
            row
            for _, point in sweep.groupby(varied, sort=False)
            for row in _point(point, reference, seed)
        ]
        tables.append(with_holm(pd.DataFrame(rows)))
    return pd.concat(tables)


def _point(point: pd.DataFrame, reference: str, seed: int) -> Iterator[dict[str, Any]]:
    by_system = {
        system: [read_decisions(files).query("known") for files in own.files]
        for system, own in point.groupby("system", sort=False)
    }
    means = {
        system: seeds[0].assign(wrong=sum(each.wrong for each in seeds) / len(seeds))
        for system, seeds in by_system.items()
    }
    baseline = reference if reference in means else next(iter(means))
    for label in point.drop_duplicates("system").to_dict("records"):
        system = label["system"]
        rates = [100 * each.wrong.mean() for each in by_system[system]]
        row = {**label, "seeds": len(rates), **errors(means[system], seed)}
        if len(rates) > 1:
            row |= {"best_seed_percent": min(rates), "worst_seed_percent": max(rates)}
        if system != baseline:
            row |= {"reference": baseline, **compared(means[system], means[baseline], seed)}
        yield row

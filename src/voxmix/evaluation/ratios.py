"""The files that the rule `verify` writes, as data frames, and their measures."""

import numpy as np
import pandas as pd

from voxmix.evaluation import verification as measures
from voxmix.files import read_arrays


def read_ratios(path: str) -> pd.DataFrame:
    arrays = read_arrays(path)
    table = pd.DataFrame({"llr": arrays["llr"].round(5)})  # Measured as it is written.
    speakers = pd.unique(np.concatenate([arrays["enroll_speaker"], arrays["test_speaker"]]))
    for side in ("enroll", "test"):
        places = arrays[f"{side}_of"]
        table[side] = pd.Categorical.from_codes(places, arrays[side])
        table[f"{side}_speaker"] = pd.Categorical(arrays[f"{side}_speaker"], sorted(speakers))[
            places
        ]
    return table.assign(target=(table.enroll_speaker == table.test_speaker).astype(int))


def measure(trials: pd.DataFrame, prior: float, seed: int) -> dict[str, float]:
    ratios, targets = trials.llr.to_numpy(), trials.target.to_numpy(bool)
    speakers = pd.factorize(pd.concat([trials.enroll_speaker, trials.test_speaker]))[0]
    claimed, speaking = np.split(speakers, 2)
    low, high = measures.equal_error_interval(ratios, targets, claimed, speaking, seed)
    return {
        "eer_percent": 100 * measures.equal_error_rate(ratios, targets),
        "eer_low": 100 * low,
        "eer_high": 100 * high,
        "min_dcf": measures.min_dcf(ratios, targets, prior),
        "act_dcf": measures.actual_dcf(ratios, targets, prior),
        "cllr": measures.cllr(ratios, targets),
        "min_cllr": measures.min_cllr(ratios, targets),
        "target_prior": prior,
        "targets": targets.sum(),
        "impostors": (~targets).sum(),
    }

"""Compare priors on short pieces of the test utterances, under unequal traffic."""

from typing import Any

import numpy as np

from voxmix.evaluation.traffic import compare_priors
from voxmix.files import write_json
from voxmix.pipeline.scored import read_scores, weigh
from voxmix.recognition.system import System


def run(
    system: dict[str, Any],
    scores: list[str],
    calibration: str,
    traffic: dict[str, Any],
    output: str,
) -> None:
    settings = System.from_dict(system)
    tests = read_scores(scores, len(settings.streams))
    [(_, evidence)] = weigh(settings, tests, calibration, calibrate=True)
    known = np.flatnonzero(tests.truth >= 0)
    contest = evidence.contest().among(known, np.arange(len(tests.enrolled)))
    write_json(output, {"rows": compare_priors(contest, tests.truth[known], **traffic)})
    print(f"Compared priors on {len(known)} pieces.")

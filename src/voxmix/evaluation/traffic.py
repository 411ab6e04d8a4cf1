"""What priors gain when some speakers talk far more than others."""

from typing import Any

import numpy as np

from voxmix.evaluation.intervals import error_rate, paired_difference
from voxmix.recognition.rules import Contest, KnownPriors, MaximumLikelihood, TrafficPriors
from voxmix.seeds import random_stream


def compare_priors(
    contest: Contest, truth: np.ndarray, skew: float, draws: int, fuzziness: float, seed: int
) -> list[dict[str, Any]]:
    """Errors without a prior, with the true one, and with each estimate, on the same draws.

    A draw ranks the speakers at random and keeps each utterance with probability rank^−skew.
    """
    rng = random_stream(seed, "traffic")
    available = np.bincount(truth, minlength=len(contest.speakers))
    errors: dict[str, list[np.ndarray]] = {}
    speakers = []
    rules = {
        "none": MaximumLikelihood(),
        "known": KnownPriors(),
        "probabilistic": TrafficPriors(),
        "fuzzy": TrafficPriors(fuzziness=fuzziness),
    }
    for _ in range(draws):
        chance = (1.0 + rng.permutation(len(available))) ** -skew
        heard = rng.random(len(truth)) < chance[truth]
        if not heard.any():
            continue
        known = chance * np.maximum(available, 1)
        drawn = contest.among(np.flatnonzero(heard), np.arange(len(known)))._replace(priors=known)
        speakers.append(truth[heard])
        for name, rule in rules.items():
            decided = rule.discriminants(drawn).argmax(axis=1)
            errors.setdefault(name, []).append(decided != truth[heard])
    who = np.concatenate(speakers)
    wrong = {name: np.concatenate(each) for name, each in errors.items()}
    return [
        {
            "prior": name,
            **error_rate(each, who, seed),
            **({} if name == "none" else paired_difference(each, wrong["none"], who, seed)),
        }
        for name, each in wrong.items()
    ]

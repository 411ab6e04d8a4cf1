"""Evaluate one run: its decisions, its curve and, if asked, verification and the open set."""

from typing import Any

import numpy as np

from voxmix.errors import InputError
from voxmix.evaluation import detection
from voxmix.evaluation.curves import SpeakerSets, error_chances, speaker_sets
from voxmix.evaluation.intervals import error_rate
from voxmix.files import write_json
from voxmix.pipeline.rules import Rule
from voxmix.pipeline.store import read_scores
from voxmix.recognition.decision import Evidence, log_priors
from voxmix.recognition.strangers import Rehearsal

TOP = (1, 3, 5)


def run(
    output: str,
    rule: dict[str, Any],
    scores: list[list[str]],
    check: str,
    curve: dict[str, Any],
    false_accept: float | None,
) -> None:
    settings = Rule.read(rule)
    tests = read_scores(scores, settings.enrolled, check)
    evidence, known = settings.evidence(tests.scores), tests.truth >= 0
    truth, everyone = tests.truth[known], len(settings.enrolled)
    likelihoods, weights = evidence.log_likelihoods()[known], evidence.prior_weights()[known]
    rows, priors = [], None
    for size in curve["sizes"]:
        sets = speaker_sets(everyone, size, curve["shuffles"], curve["seed"])
        within = _priors_within(sets, settings, evidence, tests.truth)
        errors = error_chances(
            likelihoods, truth, sets, None if within is None else log_priors(within), weights
        )
        rows.append({"speakers": size, **error_rate(errors, truth, curve["seed"])})
        priors = None if within is None else within[0]  # The last size is everyone.
    decided = evidence.discriminants(priors).argmax(axis=1)
    without_prior = likelihoods.argmax(axis=1)
    by_rule = {"none": without_prior} | {
        name: (likelihoods + weights * log_priors(settings.estimated[name])).argmax(axis=1)
        for name in ("probabilistic", "fuzzy")
        if settings.estimated
    }
    result = {
        "names": tests.names,
        "speakers": tests.speakers,
        "truth": tests.truth.tolist(),
        "decided": decided.tolist(),
        "curve": rows,
        "priors": None if priors is None else priors.tolist(),
        "changed_by_prior": int(np.sum(decided[known] != without_prior)),
        "model": " + ".join(dict.fromkeys(each.model.kind for each in settings.system.streams)),
        "components": sorted({each.model.components for each in settings.system.streams}),
        "rules": {name: 100 * float(np.mean(each != truth)) for name, each in by_rule.items()},
    }
    del likelihoods
    if settings.confidence:
        result |= _confidence(
            evidence, priors, decided, tests.truth, settings.confidence.rehearsal, false_accept
        )
    write_json(output, result)
    print(f"Error with all {everyone} speakers: {rows[-1]['error_percent']:.2f}%.")


def _priors_within(
    sets: SpeakerSets, rule: Rule, evidence: Evidence, truth: np.ndarray
) -> np.ndarray | None:
    if rule.system.prior is None:
        return None
    if rule.known is not None:
        return rule.known[sets.members]
    if rule.estimated:
        return rule.estimated[f"sets_{sets.members.shape[1]}"]
    from voxmix.priors import traffic_priors  # Compiled code, which other evaluations do without.

    # A set's traffic is its members' utterances and any strangers'. The estimator sees no labels.
    logits = evidence.log_likelihoods()
    heard = (np.isin(truth, members) | (truth < 0) for members in sets.members)
    return np.array(
        [
            traffic_priors(logits[np.ix_(rows, members)], rule.fuzziness)
            for rows, members in zip(heard, sets.members, strict=True)
        ]
    )


def _confidence(
    evidence: Evidence,
    priors: np.ndarray | None,
    decided: np.ndarray,
    truth: np.ndarray,
    rehearsal: Rehearsal,
    false_accept: float | None,
) -> dict[str, Any]:
    rows, known = np.arange(len(truth)), truth >= 0
    probability = evidence.probabilities(priors)[rows, decided]
    scores = evidence.normalized_scores()
    score = scores[rows, decided]
    reliability, calibration_error = detection.reliability(
        probability[known], (decided == truth)[known]
    )
    result = {
        "probability": probability.tolist(),
        "score": score.tolist(),
        "reliability": reliability,
        "calibration_error_percent": calibration_error,
    }
    if false_accept is None:
        return result
    own = np.arange(scores.shape[1]) == truth[:, None]
    misses, false_accepts = detection.detection_curve(scores[own], scores[~own])
    ranks = detection.ranks(evidence.discriminants(priors)[known], truth[known])
    result["verification"] = {
        "eer_percent": 100 * detection.equal_error_rate(misses, false_accepts),
        "min_dcf": detection.minimum_cost(misses, false_accepts),
        **{f"top{k}_percent": 100 * float(np.mean(ranks <= k)) for k in TOP},
    }
    result["det"] = [
        {"false_accept_percent": 100 * accepts, "miss_percent": 100 * missed}
        for missed, accepts in detection.thinned(misses, false_accepts)
    ]
    return (
        result
        if known.all()
        else result | _open_set(score, decided == truth, known, rehearsal, false_accept)
    )


def _open_set(
    score: np.ndarray,
    right: np.ndarray,
    known: np.ndarray,
    rehearsal: Rehearsal,
    false_accept: float,
) -> dict[str, Any]:
    def rates(threshold: float) -> dict[str, float]:
        return {
            "false_accept_percent": 100 * float(np.mean(score[~known] >= threshold)),
            "named_rightly_percent": 100 * float(np.mean((right & (score >= threshold))[known])),
        }

    row: dict[str, Any] = {
        "asked_percent": 100 * false_accept,
        "known_trials": int(known.sum()),
        "stranger_trials": int((~known).sum()),
    }
    try:
        threshold = rehearsal.threshold(false_accept)
        row |= {"threshold": threshold, **rates(threshold)}
    except InputError as error:
        row["note"] = str(error)
    return {
        "open_set": row,
        "open_set_curve": [rates(each) for (each,) in detection.thinned(np.sort(score[~known]))],
    }

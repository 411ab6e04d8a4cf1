from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import bootstrap
from sklearn.metrics import top_k_accuracy_score

from voxmix.evaluation import detection
from voxmix.evaluation.curves import enough_shuffles, error_chances, set_sizes, speaker_sets
from voxmix.evaluation.intervals import error_rate, holm, paired_difference
from voxmix.evaluation.traffic import compare_priors
from voxmix.recognition.rules import Contest, KnownPriors


def contest(scores):
    rows, columns = map(np.arange, scores.shape)
    return Contest(scores, np.full(len(rows), 100), np.ones(len(rows)), rows, columns)


def scores_and_truth(rng, speakers=20, each=10, lead=1.5):
    truth = np.repeat(np.arange(speakers), each)
    return rng.normal(size=(len(truth), speakers)) + lead * np.eye(speakers)[truth], truth


@pytest.mark.parametrize("size", [2, 7, 13, 20])
def test_sampled_sets_agree_with_the_exact_mean(rng, size):
    scores, truth = scores_and_truth(rng)
    exact = np.mean(
        [
            1 - comb(20 - rank, size - 1) / comb(19, size - 1)
            for rank in detection.ranks(scores, truth)
        ]
    )
    sets = speaker_sets(20, size, 300, 0)

    def decide(rows, number):
        return scores[np.ix_(rows, sets.members[number])].argmax(axis=1)

    assert error_chances(decide, truth, sets).mean() == pytest.approx(exact, abs=0.005)


@given(st.integers(2, 300), st.data())
def test_every_speaker_is_tried_in_a_full_set_that_holds_them(speakers, data):
    assert set_sizes(speakers)[-1] == speakers
    sets = speaker_sets(speakers, data.draw(st.sampled_from(set_sizes(speakers))), 2, 0)
    assert (np.diff(sets.members) > 0).all()
    assert (sets.members[sets.home] == np.arange(speakers)[:, None]).any(axis=2).all()


def test_large_corpora_are_shuffled_less_but_at_least_once():
    assert [enough_shuffles(each) for each in (2, 138, 630, 100_000)] == [10, 10, 3, 1]


def test_a_prior_counts_once_or_once_a_frame():
    tests = contest(np.array([[0.0, -5.0]]))._replace(priors=np.array([0.2, 0.8]))
    rules = KnownPriors("utterance"), KnownPriors("frame")
    assert [rule.discriminants(tests).argmax() for rule in rules] == [0, 1]


def test_intervals_resample_speakers(rng):
    truth = np.repeat(np.arange(60), 10)
    errors = rng.random(600) < np.repeat(rng.beta(0.3, 1, 60), 10)
    ours = error_rate(errors, truth, 0)
    theirs = bootstrap(
        [100 * errors.reshape(60, 10).mean(axis=1)], np.mean, method="percentile", random_state=1
    )
    assert (ours["ci_low"], ours["ci_high"]) == pytest.approx(theirs.confidence_interval, abs=0.7)
    assert error_rate(np.zeros(600), truth, 0)["ci_high"] == pytest.approx(0.613, abs=1e-3)


def test_one_speakers_many_errors_are_not_significant():
    truth = np.repeat(np.arange(20), 20)
    assert paired_difference(truth == 0, np.zeros(400), truth, 0)["p_value"] == 1
    spread = paired_difference(np.arange(400) % 20 == 0, np.zeros(400), truth, 0)
    assert (spread["difference"], spread["p_value"] < 0.001) == (5, True)


def test_holm_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_no_point_of_the_reliability_plot_rests_on_a_few_utterances(rng):
    confidence = np.r_[rng.uniform(0.1, 0.9, 50), np.full(500, 0.99)]
    rows, _ = detection.reliability(confidence, rng.random(550) < confidence)
    assert min(row["trials"] for row in rows) >= 20
    assert (len(rows), sum(row["trials"] for row in rows)) == (3, 550)


def test_top_k_matches_scikit_learn(rng):
    scores, truth = scores_and_truth(rng)
    assert np.mean(detection.ranks(scores, truth) <= 3) == top_k_accuracy_score(truth, scores, k=3)


def test_calibration_error_by_hand():
    _, error = detection.reliability(
        np.array([1, 1, 0.55, 0.55]), np.array([True, False, True, False])
    )
    assert error == pytest.approx((50 + 5) / 2)


def test_priors_gain_only_when_traffic_is_unequal(rng):
    scores, truth = scores_and_truth(rng, each=100)
    equal, skewed = (
        {
            row["prior"]: row
            for row in compare_priors(contest(1.5 * scores), truth, skew, 5, 1.02, 0)
        }
        for skew in (0, 1.5)
    )
    assert equal["known"]["difference"] == 0
    assert skewed["known"]["difference"] < -10
    assert skewed["probabilistic"]["difference"] < -10

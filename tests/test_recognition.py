import numpy as np
import pytest
from scipy.special import softmax

from voxmix import InputError
from voxmix.features.speech import Speech
from voxmix.recognition.calibration import Scores, fit_calibration
from voxmix.recognition.fitted import at_rate
from voxmix.recognition.holdout import hold_out
from voxmix.recognition.strangers import ThresholdModel, margins


def speech(value, session="", frames=300):
    return Speech(np.full((frames, 1), value), frames / 100, session)


def held_values(recordings):
    return [each.frames[0, 0] for each in hold_out(recordings)[1]]


def test_holding_out_prefers_sessions_then_utterances_then_time():
    assert held_values([speech(1, "a"), speech(2, "b"), speech(3, "c"), speech(4, "a")]) == [3]
    assert held_values([speech(value) for value in range(6)]) == [4, 5]
    [kept], [held] = hold_out([Speech(np.arange(300)[:, None], 3)])
    assert (kept.frames.max(), held.frames.min(), held.seconds) == (199, 200, 1)


def test_a_copy_is_never_held_out_against_its_original():
    kept, held = hold_out([speech(value) for value in (1, 2, 3, 1, 2, 3)])
    assert (len(kept), len(held)) == (2, 1)


def test_most_of_the_speech_is_never_held_out():
    assert held_values([speech(1, frames=50), speech(2, frames=3000)]) == [1]


def test_calibration_recovers_known_weights_scale_and_exponent(rng):
    useful, noise = rng.normal(size=(2, 4000, 8))
    seconds = rng.uniform(0.5, 6, 4000)
    chances = softmax(3 * (seconds[:, None] / 3) ** 0.6 * useful, axis=1)
    truth = (chances.cumsum(axis=1) < rng.random((4000, 1))).sum(axis=1)
    fitted = fit_calibration(
        Scores([useful, noise], seconds * 100, seconds, truth), truth, [1, 1], [1, 1]
    )
    assert fitted.weights[0] > 0.94
    assert (fitted.scale * fitted.weights[0], fitted.exponent) == pytest.approx((3, 0.6), rel=0.1)
    assert fitted.lapse < 0.01


def test_a_few_perfect_trials_do_not_give_certainty():
    truth, seconds = np.arange(10) % 2, np.full(10, 3.0)
    scores = np.eye(2)[truth]
    fitted = fit_calibration(Scores([scores], seconds * 100, seconds, truth), truth, [1], [1])
    assert 0.9 < fitted.posteriors(fitted.logits(scores, seconds)).max() < 0.98


@pytest.mark.parametrize("speakers", [2, 4, 12])
def test_margins_match_the_plain_formula(rng, speakers):
    scores = rng.normal(size=(5, speakers))
    expected = [
        [row[k] - np.sort(np.delete(row, k))[-5:].mean() for k in range(speakers)] for row in scores
    ]
    np.testing.assert_allclose(margins(scores), expected)


def thresholds(rng, speakers, each):
    truth = np.repeat(np.arange(speakers), each)
    scores = rng.normal(size=(len(truth), speakers)) + 6 * np.eye(speakers)[truth]
    return ThresholdModel.of(scores, truth, np.full(len(truth), 3))


@pytest.mark.parametrize("rate", [0.02, 0.2])
def test_the_threshold_accepts_the_asked_share_of_strangers(rng, rate):
    fitted = thresholds(rng, 60, 50)
    best = fitted.normalized(rng.normal(size=(20_000, 60))).max(axis=1)
    assert np.mean(best >= fitted.threshold(rate)) == pytest.approx(rate, rel=0.25)


@pytest.mark.parametrize(
    ("speakers", "each", "rate", "message"),
    [
        (1, 20, 0.05, "one speaker"),
        (2, 2, 0.05, "too little speech"),
        (50, 2, 0.001, "too few trials"),
        (5, 9, 5, "a share"),
    ],
)
def test_no_threshold_is_invented(rng, speakers, each, rate, message):
    with pytest.raises(InputError, match=message):
        thresholds(rng, speakers, each).threshold(rate)


def test_one_person_under_two_names_does_not_lock_everyone_out(rng):
    truth = np.repeat(np.arange(6), 20)
    scores = rng.normal(size=(120, 6)) + 8 * np.eye(6)[truth]
    scores[:, 0] = scores[:, 1] = scores[:, :2].max(axis=1)
    fitted = ThresholdModel.of(scores, truth, np.full(120, 3), supervectors=True)
    assert fitted.threshold(0.05) == at_rate(fitted.floors, 0.05) < 1  # The twins add nothing.


def test_a_few_sound_alikes_among_many_speakers_barely_move_the_threshold(rng):
    truth = np.repeat(np.arange(60), 10)
    scores = rng.normal(size=(600, 60)) + 8 * np.eye(60)[truth]
    alike = scores + 6 * np.eye(60)[truth ^ 1] * (truth < 4)[:, None]

    def rise(supervectors):
        apart, together = (
            ThresholdModel.of(each, truth, np.full(600, 3), supervectors).threshold(0.05)
            for each in (scores, alike)
        )
        return together / apart

    assert rise(supervectors=False) > 2
    assert 1 <= rise(supervectors=True) < 1.2

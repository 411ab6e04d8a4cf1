"""How real strangers differ from those that held-out enrolment speech imitates."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from episodes import Episode, Features
from general import quantile_line

from voxmix import systems
from voxmix.recognition.fitted import RATES
from voxmix.recognition.strangers import TAIL_START, ThresholdModel
from voxmix.speaker_models.base import fit
from voxmix.tool.training import score_held_out

_LARGE_SET = 10


def _strangers(
    model: str, episode: Episode, features: tuple[Features, Features]
) -> tuple[np.ndarray, np.ndarray]:
    """The normalised scores of real strangers, and of imitated ones."""
    [stream] = systems.build({"name": model, "model": model}, systems.Layer({})).streams
    speakers = episode.enrolment(features[0])
    scores, speech, truth = score_held_out(stream, speakers, stream.front_end.unit)
    thresholds = ThresholdModel.of(scores, truth, np.array([each.seconds for each in speech]))
    tests = [each for each in episode.tests if each[0] not in speakers and each[1] == "clean"]
    real = stream.model.scorer(fit(stream.model, speakers))(
        episode._replace(tests=tests).speech(features[1])
    )
    return thresholds.normalized(real).max(axis=1), np.array(thresholds.stranger_scores)


def fit_held_out(
    episodes: Sequence[Episode], features: tuple[Features, Features]
) -> dict[str, object]:
    """From the papers' front end, with a GMM and with supervectors."""
    plain = [
        each._replace(members=dict.fromkeys(each.members, "clean"), seconds=30)
        for each in episodes
        if len(each.members) > 1 and each.corpus != "mixed"
    ]
    measured = {
        model: [_strangers(model, each, features) for each in plain]
        for model in ("gmm", "supervector")
    }
    sizes = [len(each.members) for each in plain]
    small = [
        (size, real)
        for own in measured.values()
        for size, (real, _) in zip(sizes, own, strict=True)
    ]
    terms = np.concatenate([np.tile([1, 1 / size], (len(real), 1)) for size, real in small])
    lines = np.array(
        [quantile_line(terms, np.concatenate([real for _, real in small]), rate) for rate in RATES]
    )

    large = [
        each
        for size, each in zip(sizes, measured["supervector"], strict=True)
        if size >= _LARGE_SET
    ]
    starts = np.array([[np.quantile(scores, TAIL_START) for scores in each] for each in large])
    relative = np.concatenate(
        [real / start for (real, _), start in zip(large, starts[:, 0], strict=True)]
    )
    deviations = NormalDist().inv_cdf(0.95) - NormalDist().inv_cdf(TAIL_START)
    return {
        "floor": lines[:, 0].round(3).tolist(),
        "floor_a_speaker": lines[:, 1].round(3).tolist(),
        "growth": round(float(np.median(starts[:, 0] / starts[:, 1])), 3),
        "tail_spread": round(float(np.log(np.quantile(relative, 0.95)) / deviations), 3),
    }

"""One score for each utterance and speaker, from any kind of trained stream."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from voxmix.features.speech import Speech
from voxmix.files import Arrays
from voxmix.models.background import AdaptedBank
from voxmix.models.density import Bank
from voxmix.models.supervectors import Supervectors, directions
from voxmix.recognition.calibration import Scores
from voxmix.recognition.enrolment import Utterances, background_density, densities
from voxmix.settings import Model, Stream

Scorer = Callable[[Utterances], np.ndarray]
_FRAMES_AT_ONCE = 2048
_UTTERANCES_AT_ONCE = 256
_LONGEST_PART = 5  # In segments.


def frame_scorer(model: Model, arrays: Arrays) -> Bank | AdaptedBank:
    if model.top_components:
        return AdaptedBank(background_density(arrays), densities(arrays), model.top_components)
    return Bank(densities(arrays))


def scorer(stream: Stream, arrays: Arrays) -> Scorer:
    """A function from utterances to (utterances, speakers): the mean frame score, or a cosine."""
    if stream.model.kind == "supervector":
        assert stream.model.relevance and stream.model.segment_frames
        supervectors = Supervectors(background_density(arrays), stream.model.relevance)
        return partial(_cosines, supervectors, arrays, _LONGEST_PART * stream.model.segment_frames)
    return partial(_frame_means, frame_scorer(stream.model, arrays), stream.robust)


def _slices(length: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, length, size))


def _cosines(
    supervectors: Supervectors, arrays: Arrays, longest: int, utterances: Utterances
) -> np.ndarray:
    scores = np.empty((len(utterances), len(arrays["directions"])), np.float32)
    for part in _slices(len(utterances), _UTTERANCES_AT_ONCE):
        # A cosine grows with length, so long speech is averaged over parts of the calibrated size.
        split = [np.array_split(each, len(each) // longest + 1) for each in utterances[part]]
        counts = np.array([len(parts) for parts in split])
        vectors = supervectors([frames for parts in split for frames in parts])
        found = directions(vectors, arrays["shared_centre"], arrays["shared_whitening"])
        sums = np.add.reduceat(found @ arrays["directions"].T, np.cumsum(counts) - counts)
        scores[part] = sums / counts[:, None]
    return scores


def _frame_means(bank: Bank | AdaptedBank, robust: bool, utterances: Utterances) -> np.ndarray:
    means = np.empty((len(utterances), len(bank)), np.float32)
    for mean, frames in zip(means, utterances, strict=True):
        total = np.zeros(len(bank))
        for part in _slices(len(frames), _FRAMES_AT_ONCE):
            scores = bank.score(frames[part])
            total += (floored_posteriors(scores) if robust else scores).sum(axis=1, dtype=float)
        mean[:] = total / len(frames)
    return means


def floored_posteriors(scores: np.ndarray) -> np.ndarray:
    """log(1 + a tempered posterior over chance): one odd frame can no longer veto a speaker."""
    shares = np.exp(np.maximum(0.5 * (scores - scores.max(axis=0)), -30))
    return np.log(1 + shares / shares.mean(axis=0))


def collect(streams: Sequence[np.ndarray], speech: Sequence[Speech]) -> Scores:
    """Streams' scores, with the lengths of the speech that the first stream scored."""
    frames = np.array([len(each.frames) for each in speech], int)
    return Scores(streams, frames, np.array([each.seconds for each in speech]))

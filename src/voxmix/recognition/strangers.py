"""Telling enrolled speakers from strangers, with a threshold from enrolment speech alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from statistics import NormalDist

import numpy as np

from voxmix.errors import InputError

FALSE_ACCEPT = 0.05
COHORT = 5
SMALL_SET = 40
# Supervector margins grow by this much from the held-out models to the final ones: docs/methods.md.
SUPERVECTOR_GROWTH = 1.3
_LEAST_TRIALS = 6
_TYPICAL_SECONDS = 2  # Shorter trials score lower, and would make the threshold too lenient.


def check_rate(false_accept: float) -> None:
    if not 0 < false_accept < 1:
        raise InputError(f"The false-accept rate is a share, such as 0.05, not {false_accept}.")


def margins(fused: np.ndarray) -> np.ndarray:
    """The normalised score: each speaker's lead over the mean of the best `COHORT` others."""
    cohort = min(COHORT, fused.shape[1] - 1)
    if not cohort:
        return np.zeros_like(fused)
    best = np.sort(np.partition(fused, -cohort - 1, axis=1)[:, -cohort - 1 :], axis=1)
    others = best.sum(axis=1, keepdims=True) - np.maximum(fused, best[:, :1])
    return fused - others / cohort


@dataclass(frozen=True)
class Rehearsal:
    """The margins of held-out enrolment trials, from which any threshold follows."""

    speakers: int
    trials: int
    typical_margin: float  # The median, for the true speaker.
    stranger_margins: Sequence[float]  # Sorted; the best when the true speaker is taken away.

    @staticmethod
    def of(
        fused: np.ndarray, truth: np.ndarray, seconds: np.ndarray, growth: float = 1
    ) -> "Rehearsal":
        trials, speakers = fused.shape
        typical = seconds >= min(_TYPICAL_SECONDS, np.quantile(seconds, 0.75))
        fused, truth = fused[typical], truth[typical]
        own = np.arange(speakers) == truth[:, None]
        without = margins(fused[~own].reshape(len(fused), -1)).max(axis=1) if speakers > 2 else []
        median = float(np.median(margins(fused)[own]))
        return Rehearsal(speakers, trials, median, (growth * np.sort(without)).tolist())

    def threshold(self, false_accept: float) -> float:
        """The margin that about `false_accept` of strangers' utterances reach."""
        check_rate(false_accept)
        count = len(self.stranger_margins)
        rank = ceil((count + 1) * (1 - false_accept))
        if shortage := self._shortage(false_accept, rank <= count):
            raise InputError(
                f"The enrolment data cannot support a threshold for strangers: {shortage}."
            )
        measured = self.stranger_margins[min(rank, count) - 1] if count else 0.0
        return max(measured, self._small_set_floor(false_accept))

    def _shortage(self, false_accept: float, rate_is_measurable: bool) -> str | None:
        if self.speakers < 2:
            return "one speaker has nobody to be compared with, so enrol another"
        if self.trials < _LEAST_TRIALS:
            return "there is too little speech to hold some out, so enrol more"
        if self.typical_margin <= 0:
            return "the speakers' own held-out speech is not recognised, so enrol more"
        if not rate_is_measurable and (self.speakers >= SMALL_SET or false_accept < 0.01):
            return f"there are too few trials to see a rate of {false_accept:g}, so raise it"
        return None

    def _small_set_floor(self, false_accept: float) -> float:
        """A few enrolled speakers are a poor sample of strangers, and make them look too easy.

        Real strangers' margins proved to be a steady share of the typical one: docs/methods.md.
        """
        if self.speakers >= SMALL_SET:
            return 0.0
        at_five_percent = (0.68 + 0.35 / self.speakers) * self.typical_margin
        quantile = NormalDist(1.5, 1).inv_cdf
        return at_five_percent * quantile(1 - false_accept) / quantile(0.95)

"""The decision rules: from streams' scores and priors to a speaker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from voxmix.errors import InputError, listing
from voxmix.recognition.calibration import Calibration, Scores, below_best, fit_calibration
from voxmix.recognition.strangers import Rehearsal
from voxmix.settings import System


class Confidence(NamedTuple):
    """Everything that a system learns from held-out enrolment trials."""

    calibration: Calibration
    rehearsal: Rehearsal

    @staticmethod
    def fit(system: System, held: Scores, truth: np.ndarray) -> "Confidence":
        calibration = fit_calibration(held, truth, [stream.weight for stream in system.streams])
        fused = calibration.fuse(held.streams)
        supervectors = any(stream.model.kind == "supervector" for stream in system.streams)
        return Confidence(calibration, Rehearsal.of(fused, truth, held.seconds, supervectors))

    def to_dict(self) -> dict[str, Any]:
        return {"calibration": vars(self.calibration), "rehearsal": vars(self.rehearsal)}

    @staticmethod
    def from_dict(fields: dict[str, Any]) -> "Confidence":
        return Confidence(Calibration(**fields["calibration"]), Rehearsal(**fields["rehearsal"]))


@dataclass(frozen=True)
class Evidence:
    """A system's scores for some utterances. Results have the shape (utterances, speakers)."""

    system: System
    scores: Scores
    confidence: Confidence | None = None

    @property
    def calibration(self) -> Calibration | None:
        return self.confidence.calibration if self.confidence else None

    def fused(self) -> np.ndarray:
        streams = self.scores.streams
        return self.calibration.fuse(streams) if self.calibration else streams[0]

    def normalized_scores(self) -> np.ndarray:
        assert self.confidence
        return self.confidence.rehearsal.normalized(self.fused())

    def log_likelihoods(self) -> np.ndarray:
        """The sums of TP (11), or their calibrated form, less each utterance's best."""
        if self.system.calibrated:
            assert self.calibration
            return self.calibration.logits(self.fused(), self.scores.seconds)
        return below_best(self.fused()) * self._frames()

    def prior_weights(self) -> np.ndarray:
        """How often log P enters each utterance's score: TP (29) as written, or once a frame."""
        return self._frames() if self.system.prior_per == "frame" else np.ones_like(self._frames())

    def discriminants(self, priors: np.ndarray | None) -> np.ndarray:
        """The largest in each row is the decision: ML without priors, MAP with them."""
        if priors is None:
            return self.log_likelihoods()
        return self.log_likelihoods() + self.prior_weights() * log_priors(priors)

    def probabilities(self, priors: np.ndarray | None) -> np.ndarray:
        """Calibrated posteriors, in the order of the discriminants."""
        assert self.calibration
        logits = self.discriminants(priors)
        if not self.system.calibrated:
            logits = self.calibration.logits(logits / self._frames(), self.scores.seconds)
        return self.calibration.posteriors(logits)

    def _frames(self) -> np.ndarray:
        return self.scores.frames[:, None].astype(np.float32)


def known_priors(shares: Mapping[str, float], speakers: Sequence[str]) -> list[float]:
    """The speakers' shares, given on any scale, as probabilities in their order."""
    if missing := [name for name in speakers if not 0 < shares.get(name, 0) < np.inf]:
        raise InputError(listing("These speakers need a prior above 0:", missing, most=10))
    total = sum(shares[name] for name in speakers)
    return [shares[name] / total for name in speakers]


def log_priors(priors: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(priors, 1e-300)).astype(np.float32)

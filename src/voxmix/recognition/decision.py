"""From streams' scores to what a rule decides on, and from its discriminants to probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from voxmix.recognition.calibration import Calibration, Scores, fit_calibration
from voxmix.recognition.rules import Contest
from voxmix.recognition.strangers import ThresholdModel
from voxmix.recognition.system import System

_USUAL_SPREAD = 0.15  # Of cosines between speakers, which calibration's priors expect.


class Confidence(NamedTuple):
    """Everything that a system learns from held-out trials."""

    calibration: Calibration
    thresholds: ThresholdModel
    after_rule: Calibration | None = None  # For a rule whose discriminants have their own scale.

    @staticmethod
    def fit(
        system: System, held: Scores, truth: np.ndarray, speakers: Sequence[str]
    ) -> "Confidence":
        units = [
            1 if stream.model.has_usual_scale else _unit(scores)
            for stream, scores in zip(system.streams, held.streams, strict=True)
        ]
        calibration = fit_calibration(held, truth, [each.weight for each in system.streams], units)
        pooled = any(
            each.model.pooled and not each.model.gives_likelihoods for each in system.streams
        )
        thresholds = ThresholdModel.of(calibration.fuse(held.streams), truth, held.seconds, pooled)
        confidence = Confidence(calibration, thresholds)
        if system.rule.keeps_scale:
            return confidence
        evidence = Evidence(system, held, speakers, confidence)
        decided = evidence.per_frame(system.rule.discriminants(evidence.contest()))
        after_rule = fit_calibration(held._replace(streams=[decided]), truth, [1], [_unit(decided)])
        return confidence._replace(after_rule=after_rule)

    def to_dict(self) -> dict[str, Any]:
        return {name: part and vars(part) for name, part in self._asdict().items()}

    @staticmethod
    def from_dict(fields: dict[str, Any]) -> "Confidence":
        after_rule = fields["after_rule"] and Calibration(**fields["after_rule"])
        return Confidence(
            Calibration(**fields["calibration"]), ThresholdModel(**fields["thresholds"]), after_rule
        )


def _unit(scores: np.ndarray) -> float:
    return float(np.median(scores.std(axis=1))) / _USUAL_SPREAD or 1.0


@dataclass(frozen=True)
class Evidence:
    """A system's scores for some utterances. Results have the shape (utterances, speakers)."""

    system: System
    scores: Scores
    speakers: Sequence[str]
    confidence: Confidence | None = None

    @cached_property
    def fused(self) -> np.ndarray:
        streams = self.scores.streams
        return (
            self.confidence.calibration.fuse(streams)
            if len(streams) > 1 and self.confidence
            else streams[0]
        )

    def contest(self, priors: np.ndarray | None = None) -> Contest:
        """What the system's rule decides on."""
        _, frames, seconds, utterances = self.scores
        if self.system.calibrated:
            assert self.confidence
            scores = self.confidence.calibration.logits(self.fused, seconds).astype(float)
        else:
            scores = self.fused * self._summed_frames()
        return Contest(scores, frames, seconds, utterances, np.array(self.speakers), priors)

    def probabilities(self, discriminants: np.ndarray) -> np.ndarray:
        """Calibrated posteriors, in the order of the discriminants."""
        assert self.confidence
        calibration = self.confidence.after_rule or self.confidence.calibration
        if self.confidence.after_rule or not self.system.calibrated:
            discriminants = calibration.logits(self.per_frame(discriminants), self.scores.seconds)
        return calibration.posteriors(discriminants)

    def normalized_scores(self) -> np.ndarray:
        assert self.confidence
        return self.confidence.thresholds.normalized(self.fused)

    def per_frame(self, discriminants: np.ndarray) -> np.ndarray:
        """Finite, and no longer growing with an utterance's length."""
        lowest = discriminants.min(axis=1, where=np.isfinite(discriminants), initial=np.inf)
        spread = discriminants.max(axis=1) - lowest
        ruled_out = lowest - np.where(spread > 0, spread, 1)
        return np.maximum(discriminants, ruled_out[:, None]) / self._summed_frames()

    def _summed_frames(self) -> np.ndarray:
        """A mean log-likelihood times the frames is the sum of TP (11). Other scores stay."""
        is_sum = self.system.gives_likelihoods and not self.system.calibrated
        return np.where(is_sum, self.scores.frames, 1.0)[:, None]

"""A run's decision rule, read from the files that the plan names."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from voxmix.files import read_arrays, read_json
from voxmix.pipeline.store import read_fuzziness
from voxmix.recognition.calibration import Scores
from voxmix.recognition.decision import Confidence, Evidence
from voxmix.settings import System


@dataclass
class Rule:
    system: System
    enrolled: list[str]
    confidence: Confidence | None
    estimated: dict[str, np.ndarray]  # From enrolment frames: by set size, and by estimator.
    known: np.ndarray | None
    fuzziness: float | None

    @staticmethod
    def read(rule: dict[str, Any]) -> "Rule":
        system = System.from_dict(rule["system"])
        return Rule(
            system,
            rule["enrolled"],
            Confidence.from_dict(read_json(rule["confidence"])) if rule["confidence"] else None,
            read_arrays(rule["priors"]) if rule["priors"] else {},
            np.array(rule["known"]) if rule["known"] else None,
            read_fuzziness(system.prior_fuzziness, rule["choice"]),
        )

    def evidence(self, scores: Scores) -> Evidence:
        return Evidence(self.system, scores, self.confidence)

    def fixed_priors(self) -> np.ndarray | None:
        """Everyone's priors, if they do not depend on the test utterances."""
        return self.estimated[str(self.system.prior)] if self.estimated else self.known

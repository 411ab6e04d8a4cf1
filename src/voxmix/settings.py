"""Systems as data: front ends, models and decision rules. Nothing here computes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from voxmix.errors import InputError

AUTO = "auto"
DEFAULT_FUZZINESS = 1.02
FRAMES_PER_COMPONENT = 4  # The least enrolment: two a component, even when half is held out.


@dataclass(frozen=True)
class FrontEnd:
    """The arguments of `mfcc`, and what is done to its result. The defaults are TP 6.1."""

    sample_rate: int = 8000
    window_ms: float = 32
    step_ms: float = 10
    filters: int = 26
    low_hz: float = 0
    high_hz: float | None = None
    preemphasis: float = 0.97
    power: bool = False
    energy: str = "normalized"
    cepstra: int = 12
    deltas: bool = True
    normalize: str | None = None  # "level", "mean" or "variance" (which removes the mean too).
    vad_db: float | None = None  # Drop frames this far under the utterance's peak.
    pause_ms: float | None = None  # Drop frames this far from any speech.

    @property
    def values(self) -> int:
        return (self.cepstra + 1) * (2 if self.deltas else 1)


@dataclass(frozen=True)
class Model:
    """How to model each speaker's frames. A setting that the kind does not use is None."""

    kind: str = "gmm"  # Or "fuzzy", "alpha", "ubm", "supervector".
    components: int = 32
    max_iter: int = 100
    tol: float = 1e-3
    variance_floor: float = 0.01
    seed: int = 0
    fuzziness: Any = None  # A number, or AUTO.
    alpha: Any = None  # A number, or AUTO.
    alpha_constant: bool | None = None
    relevance: float | None = None
    adapt: str | None = None  # "means" or "all".
    top_components: int | None = None
    shrinkage: float | None = None
    segment_frames: int | None = None

    @property
    def pooled(self) -> bool:
        """Whether one speaker's model depends on the other speakers' speech."""
        return self.kind in ("ubm", "supervector")

    @property
    def undecided(self) -> str | None:
        """The setting that is still to be chosen on held-out enrolment data."""
        return next((name for name in ("alpha", "fuzziness") if getattr(self, name) == AUTO), None)

    def decide(self, value: float) -> "Model":
        return replace(self, **{str(self.undecided): value})  # type: ignore[arg-type]


@dataclass(frozen=True)
class Stream:
    """One front end with one model: a source of scores."""

    front_end: FrontEnd
    model: Model
    weight: float = 1.0  # Where calibration starts from.
    robust: bool = False  # Score frames as floored posteriors over the speakers.

    @staticmethod
    def from_dict(fields: dict[str, Any]) -> "Stream":
        parts: dict[str, Any] = {
            "front_end": FrontEnd(**fields["front_end"]),
            "model": Model(**fields["model"]),
        }
        return Stream(**fields | parts)


@dataclass(frozen=True)
class System:
    """Streams and a decision rule. No prior is the ML rule, TP (11); a prior is TP (29)."""

    name: str
    streams: tuple[Stream, ...]
    prior: str | None = None  # "probabilistic", "fuzzy" or "known".
    prior_from: str = "enrolment"  # Or "traffic": the unlabelled test utterances.
    prior_per: str = "utterance"  # Or "frame".
    prior_fuzziness: Any = None
    calibrated: bool = False

    def __post_init__(self) -> None:
        likelihoods = len(self.streams) == 1 and not self.streams[0].robust
        if self.needs_frame_scores and (
            self.streams[0].model.kind == "supervector" or not likelihoods
        ):
            raise InputError(
                f"systems: {self.name} has no frame likelihoods to estimate priors from. "
                "Set prior_from: traffic, or prior: known."
            )
        if self.prior_per == "frame" and self.calibrated:
            raise InputError(
                f"systems: {self.name} is calibrated, so its prior_per must be utterance."
            )

    @staticmethod
    def from_dict(fields: dict[str, Any]) -> "System":
        parts: dict[str, Any] = {"streams": tuple(map(Stream.from_dict, fields["streams"]))}
        return System(**fields | parts)

    @property
    def undecided(self) -> bool:
        return self.prior_fuzziness == AUTO or any(each.model.undecided for each in self.streams)

    @property
    def needs_frame_scores(self) -> bool:
        return self.prior in ("probabilistic", "fuzzy") and self.prior_from == "enrolment"


def enrolment_shortfalls(model: Model, frames: Mapping[str, int]) -> list[str]:
    """What is wrong, if these are the speakers' numbers of enrolment frames."""
    needed = FRAMES_PER_COMPONENT * model.components
    counts = {f"Speaker {name!r}": count for name, count in frames.items()}
    least = dict.fromkeys(counts, FRAMES_PER_COMPONENT if model.pooled else needed)
    if model.pooled:
        counts["The corpus"], least["The corpus"] = sum(frames.values()), needed
    return [
        f"{who} has {count} frames of enrolment, but {model.components} mixtures need "
        f"{least[who]}. Add speech, use fewer mixtures or leave the speaker out."
        for who, count in counts.items()
        if count < least[who]
    ]

"""Any class with `fit(frames)` and `score_samples(frames)` as a speaker model."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from voxmix import usercode
from voxmix.errors import InputError
from voxmix.features.speech import Speech, joined
from voxmix.files import Arrays
from voxmix.settings import slug, with_options
from voxmix.speaker_models.base import FrameModel, FrameScorer, Speakers, stacked

_END = b"."  # NumPy drops the zeros that end a string of bytes.


@dataclass(frozen=True)
class UserEstimator(FrameModel):
    """Nothing is pickled. A fitted estimator is stored as its attributes if those are arrays and
    plain values. Any other is stored as its frames, and fitted again by each job that scores.
    """

    kind: ClassVar[str] = "estimator"
    model: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    seed: int = 0

    @property
    def user_code(self) -> list[str]:
        return [self.model]

    @property
    def size(self) -> int | None:
        components = self.options.get("n_components")
        return components if isinstance(components, int) else None

    @property
    def has_usual_scale(self) -> bool:
        return self.robust

    def readable_name(self) -> tuple[str, set[str]]:
        return slug(self.model.rpartition(":")[2]), set()

    def describe(self) -> str:
        return with_options(self.model, self.options)

    def shortfalls(self, frames: Mapping[str, int], pool: Mapping[str, int]) -> list[str]:
        return []  # Only the estimator knows what it needs.

    def enroll(self, shared: Arrays, speakers: Speakers) -> Arrays:
        states = []
        for name, recordings in speakers.items():
            frames = joined(recordings)
            arrays = _attributes(self._fitted(frames, f"the speaker {name!r}"))
            np.savez(content := io.BytesIO(), allow_pickle=False, **arrays or {"/frames": frames})
            states.append({"state": content.getvalue() + _END})
        return stacked(states)

    def frame_scorer(self, arrays: Arrays) -> FrameScorer:
        estimators = [self._restored(state) for state in arrays["state"]]

        def score(speech: Speech) -> np.ndarray:
            origin = f"score_samples of {self.model}"
            with usercode.blamed(self.model, speech.name):
                results = [each.score_samples(speech.frames.astype(float)) for each in estimators]
            scores = [usercode.as_numbers(result, origin, speech.name) for result in results]
            for each in scores:
                if each.shape != (len(speech.frames),):
                    raise InputError(
                        f"{origin} gave the shape {each.shape} for {len(speech.frames)} frames "
                        f"of {speech.name}. Return one log-likelihood a frame."
                    )
            return np.array(scores, np.float32)

        return score

    def _new(self) -> Any:
        make = usercode.load(self.model)
        with usercode.blamed(self.model, "its options"):
            estimator = make(**usercode.wanted(make, random_state=self.seed) | self.options)
        for method in ("fit", "score_samples"):
            if not hasattr(estimator, method):
                raise InputError(f"{self.model} has no method {method}(frames). Add it.")
        return estimator

    def _fitted(self, frames: np.ndarray, subject: str) -> Any:
        estimator = self._new()
        np.random.seed(self.seed % 2**32)  # noqa: NPY002 - For estimators that take no seed.
        with usercode.blamed(self.model, subject):
            estimator.fit(frames.astype(float))
        return estimator

    def _restored(self, state: bytes) -> Any:
        arrays = dict(np.load(io.BytesIO(state.removesuffix(_END)), allow_pickle=False))
        if "/frames" in arrays:
            return self._fitted(arrays["/frames"], "a speaker's frames")
        estimator = self._new()
        vars(estimator).update(json.loads(str(arrays.pop("/plain"))))
        vars(estimator).update({name: array[()] for name, array in arrays.items()})
        return estimator


def _attributes(estimator: Any) -> dict[str, Any] | None:
    """The estimator's whole state as arrays, or None if they cannot hold it."""
    arrays, plain = {}, {}
    for name, value in getattr(estimator, "__dict__", {}).items():
        if (type(value) is np.ndarray or isinstance(value, np.generic)) and value.dtype != object:
            arrays[name] = value
        elif _is_plain(value):
            plain[name] = value
        else:
            return None
    return arrays | {"/plain": json.dumps(plain)} if arrays or plain else None


def _is_plain(value: object) -> bool:
    if type(value) is list:
        return all(map(_is_plain, value))
    return value is None or isinstance(value, bool | int | float | str)

"""A user's function as a front end."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from voxmix import usercode
from voxmix.errors import InputError
from voxmix.features.speech import FILES, PIECES
from voxmix.front_ends.base import AudioFrontEnd, Extractor
from voxmix.settings import slug, with_options


@dataclass(frozen=True)
class UserFunction(AudioFrontEnd):
    """`function(samples, sample_rate, **options)` returns (frames, values)."""

    kind: ClassVar[str] = "function"
    function: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    vector: bool = False  # The model compares vectors, so the function may return just one.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vector and self.normalize:
            raise InputError("normalize would erase a vector, which is one frame. Remove it.")

    @property
    def user_code(self) -> list[str]:
        return [self.function]

    @property
    def unit(self) -> str:
        return FILES if self.vector else PIECES

    def readable_name(self) -> tuple[str, set[str]]:
        return slug(self.function.rpartition(":")[2]), set()

    def describe(self) -> str:
        return f"{with_options(self.function, self.options)}, {self._rate_and_normalisation()}"

    def frames(self, samples: np.ndarray, name: str) -> np.ndarray:
        function = usercode.load(self.function)
        with usercode.blamed(self.function, name):
            result = function(samples.copy(), self.sample_rate, **self.options)
        frames = usercode.as_numbers(result, self.function, name).astype(np.float32)
        if self.vector and frames.ndim == 1:
            frames = frames[None]
        if frames.ndim != 2 or not frames.size:
            raise InputError(
                f"{self.function} gave the shape {frames.shape} for {name}. Return "
                "(frames, values), or set model: cosine if it returns one vector."
            )
        return frames

    def extractor(self) -> Extractor:
        usercode.load(self.function)
        is_checked = False

        def extract(name: str, samples: Callable[[int], np.ndarray]) -> np.ndarray:
            nonlocal is_checked
            audio = self.sound(samples)
            frames = self.frames(audio, name)
            # Among clips of one length, nothing else would show a transposed result.
            if not is_checked and self.frames(np.tile(audio, 2), name).shape[1] != frames.shape[1]:
                raise InputError(
                    f"{self.function} gave the shape {frames.shape} for {name}, whose second axis "
                    "grows with the audio. Transpose it to (frames, values)."
                )
            is_checked = True
            return self.normalized(frames)

        return extract

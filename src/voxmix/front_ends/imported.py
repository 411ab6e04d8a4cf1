"""Front ends for what was computed outside voxmix."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from voxmix import usercode
from voxmix.errors import InputError
from voxmix.front_ends.base import Extractor, FrontEnd
from voxmix.settings import slug


@dataclass(frozen=True)
class Embeddings(FrontEnd):
    """One vector an utterance, named by its id, in a NumPy .npz or a Kaldi .ark or .scp."""

    kind: ClassVar[str] = "embeddings"
    embeddings: str = ""

    @property
    def user_files(self) -> list[str]:
        from voxmix.corpus.vectors import files_behind

        return files_behind(self.embeddings)

    def readable_name(self) -> tuple[str, set[str]]:
        return slug(Path(self.embeddings).stem), set()

    def describe(self) -> str:
        return f"embeddings from {Path(self.embeddings).name}"

    def extractor(self) -> Extractor:
        from voxmix.corpus.vectors import open_vectors

        lookup = open_vectors(self.embeddings)

        def extract(name: str, _: object) -> np.ndarray:
            vector = usercode.as_numbers(lookup(name), self.embeddings, name)
            if not vector.size or vector.size != max(vector.shape, default=0):
                raise InputError(
                    f"{self.embeddings} has the shape {vector.shape} for {name}. Give one vector."
                )
            if not vector.any():
                raise InputError(f"{self.embeddings} has only zeros for {name}. Compute it again.")
            return vector.reshape(1, -1).astype(np.float32)

        return extract


@dataclass(frozen=True)
class NoFeatures(FrontEnd):
    """For a model that needs only an utterance's id, as imported scores do."""

    kind: ClassVar[str] = "ids"

    def describe(self) -> str:
        return "none"

    def extractor(self) -> Extractor:
        return lambda *_: np.zeros((1, 1), np.float32)

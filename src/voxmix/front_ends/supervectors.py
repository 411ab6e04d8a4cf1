"""Supervectors on a background of other speakers as a front end: FUSED's streams."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self

from voxmix.features.bandwidth import RATE, WIDE
from voxmix.files import Arrays, user_path
from voxmix.front_ends.segments import Embedder, SegmentFrontEnd


@dataclass(frozen=True)
class Supervectors(SegmentFrontEnd):
    """Speech that does not fill the band gets a vector of zeros, and so a score of 0."""

    kind: ClassVar[str] = "supervectors"
    band: str = WIDE
    background: str = ""  # Its file. Empty for the package's.
    # A model file carries its own background, and so outlives the package's.
    arrays: Arrays | None = field(default=None, compare=False, repr=False)

    @property
    def user_files(self) -> list[str]:
        return [user_path(self.background)] if self.background else []

    @property
    def is_storable(self) -> bool:
        return True

    @property
    def line(self) -> str:
        return self.band

    def readable_name(self) -> tuple[str, set[str]]:
        return f"{self.band}-band" + "-enrolling" * self.enrolling, {"band", "enrolling"}

    def describe(self) -> str:
        origin = Path(self.background).name or "LibriSpeech's development speakers"
        return f"{self.band}-band supervectors on {origin}"

    def pinned(self, encoder: str | None = None) -> Self:
        arrays = self.stored()
        return replace(self, background="", arrays=arrays, dimensions=len(arrays["centre"]))

    def stored(self) -> Arrays:
        from voxmix.background.bands import read_band

        return self.arrays or read_band(self.band, *self.user_files)

    def restored(self, arrays: Arrays) -> Self:
        from voxmix.background.bands import check_band

        check_band(self.band, arrays)
        return replace(self, arrays=arrays).pinned()

    def embedder(self) -> Embedder:
        from voxmix.background.bands import DESIGNS, BandModel  # Planning does without Numba.

        design, model = DESIGNS[self.band], BandModel(self.band, self.stored())
        return Embedder(
            RATE, design.dimensions, design.prepare, design.degrade, model.embed, design.sample_rate
        )

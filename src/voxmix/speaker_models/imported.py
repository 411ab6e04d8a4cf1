"""Scores that another program computed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from voxmix.errors import InputError
from voxmix.features.speech import Speech
from voxmix.files import Arrays
from voxmix.settings import slug
from voxmix.speaker_models.base import Scorer, SpeakerModel, Speakers


@dataclass(frozen=True)
class ImportedScores(SpeakerModel):
    """A table with the columns utterance, speaker and score. A speaker's model is their name."""

    kind: ClassVar[str] = "scores"
    takes_one_vector: ClassVar[bool] = True
    scores_any_speech: ClassVar[bool] = False
    scores: str = ""

    @property
    def user_files(self) -> list[str]:
        return [self.scores]

    @property
    def has_usual_scale(self) -> bool:
        return False

    def readable_name(self) -> tuple[str, set[str]]:
        return slug(Path(self.scores).stem), set()

    def describe(self) -> str:
        return f"scores from {Path(self.scores).name}"

    def enroll(self, shared: Arrays, speakers: Speakers) -> Arrays:
        return {"names": np.array(list(speakers))}

    def scorer(self, arrays: Arrays) -> Scorer:
        from voxmix.corpus.scores import read_score_table
        from voxmix.corpus.vectors import utterance_id

        speakers = arrays["names"].tolist()
        table = read_score_table(Path(self.scores), speakers)
        absent = np.full(len(speakers), np.nan)

        def score(utterances: Sequence[Speech]) -> np.ndarray:
            scores = np.array([table.get(utterance_id(each.name), absent) for each in utterances])
            for row, column in np.argwhere(np.isnan(scores))[:1]:
                raise InputError(
                    f"{self.scores} has no score for {utterances[row].name} against the speaker "
                    f"{speakers[column]!r}. Give one for each test and each enrolled speaker."
                )
            return scores

        return score

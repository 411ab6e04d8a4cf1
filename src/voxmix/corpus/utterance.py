"""One row of the manifest, which every layout reduces to."""

from typing import NamedTuple

ENROLL, TEST = "enroll", "test"
MAX_UTTERANCES = 2_000_000


class Utterance(NamedTuple):
    name: str  # The path under the corpus, or a Kaldi id. It seeds the utterance's conditions.
    path: str
    speaker: str
    split: str = ""  # ENROLL, TEST, or empty until it is chosen.
    session: str = ""
    span: tuple[float, float | None] | None = None  # In seconds, within the file.

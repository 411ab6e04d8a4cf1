"""One row of the manifest, which every layout reduces to."""

from typing import Any, NamedTuple

ENROLL, TEST, DEV, BACKGROUND = "enroll", "test", "dev", "background"
MAX_UTTERANCES = 2_000_000


class Utterance(NamedTuple):
    name: str  # The path under the corpus, or a Kaldi id. It seeds the utterance's conditions.
    path: str
    speaker: str
    split: str = ""  # ENROLL, TEST or DEV; empty if the corpus does not say.
    session: str = ""
    span: tuple[float, float | None] | None = None  # In seconds, within the file.
    columns: tuple[tuple[str, str], ...] = ()  # A manifest's other cells, with their headings.

    @staticmethod
    def from_json(fields: list[Any]) -> "Utterance":
        *start, span, columns = fields
        return Utterance._make([*start, span and tuple(span), tuple(map(tuple, columns))])

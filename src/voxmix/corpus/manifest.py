"""The `manifest` layout, and the table of known priors."""

import os
import re
from pathlib import Path

from voxmix.corpus.tables import read_table, tidy_name
from voxmix.corpus.utterance import ENROLL, TEST, Utterance
from voxmix.errors import InputError, listing

_SPEAKER = dict.fromkeys(("speaker", "speakerid"), "speaker")
_HEADINGS = {
    **dict.fromkeys(("path", "filepath"), "path"),
    **dict.fromkeys(("session", "sessionid"), "session"),
    "split": "split",
    **_SPEAKER,
}
_SPLITS = {
    **dict.fromkeys(("enroll", "enrol", "enrollment", "enrolment", "train", "training"), ENROLL),
    **dict.fromkeys(("test", "testing", "verify"), TEST),
}


def read_manifest(path: Path) -> list[Utterance]:
    rows = list(read_table(path, _HEADINGS, required={"path", "speaker"}))
    has_splits = any(row.get("split") for _, row in rows)
    if rows and not has_splits:
        _refuse_misnamed_split(path, [row for _, row in rows])
    folder, utterances, problems = str(path.parent), [], []
    for line, row in rows:
        split = _SPLITS.get(row.get("split", "").casefold(), "")
        if empty := [column for column in ("path", "speaker") if not row[column]]:
            problems.append(f"Line {line} has no {empty[0]}. Fill it in or delete the row.")
        elif has_splits and not split:
            problems.append(f"Line {line} has the split {row['split']!r}. Write enroll or test.")
        name = os.path.normpath(row["path"].replace("\\", "/"))
        audio = os.path.join(folder, name)  # noqa: PTH118 - pathlib is slow on a million rows.
        speaker, session = tidy_name(row["speaker"]), row.get("session", "")
        utterances.append(Utterance(name, audio, speaker, split, session))
    if problems:
        raise InputError(listing(f"{path} cannot be used:", problems))
    return list(dict.fromkeys(utterances))


def _refuse_misnamed_split(path: Path, rows: list[dict[str, str]]) -> None:
    for column in rows[0]:
        if {_SPLITS.get(row[column].casefold()) for row in rows} == {ENROLL, TEST}:
            raise InputError(
                f"The column {column} of {path} looks like a split. "
                "Call it split to use it, or delete it to get a seeded split."
            )


def read_priors(path: Path) -> dict[str, float]:
    """Each speaker's share of the traffic, on any scale, from the columns speaker and prior."""
    priors: dict[str, float] = {}
    for line, row in read_table(path, {**_SPEAKER, "prior": "prior"}, {"speaker", "prior"}):
        speaker, text = tidy_name(row["speaker"]), row["prior"]
        # A comma is a decimal mark, except where it could be a thousands separator.
        number = text if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) else text.replace(",", ".")
        try:
            prior = float(number.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            prior = 0
        if not 0 < prior < float("inf"):
            raise InputError(
                f"{path}, line {line}: the prior {text!r} must be a number above 0, "
                "written with a decimal point and no thousands separator."
            )
        if speaker in priors:
            raise InputError(f"{path}, line {line} repeats the speaker {speaker!r}. Keep one row.")
        priors[speaker] = prior
    return priors

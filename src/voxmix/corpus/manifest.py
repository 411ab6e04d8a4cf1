"""The `manifest` layout, and the table of known priors."""

import os
import re
from collections import Counter
from math import isnan
from pathlib import Path

from voxmix.corpus.tables import SPEAKER_HEADINGS, as_number, read_table, tidy_name
from voxmix.corpus.utterance import DEV, ENROLL, TEST, Utterance
from voxmix.errors import InputError, listing

_HEADINGS = {
    **dict.fromkeys(("path", "filepath"), "path"),
    **dict.fromkeys(("session", "sessionid"), "session"),
    "split": "split",
    **SPEAKER_HEADINGS,
}
_SPLITS = {
    **dict.fromkeys(("enroll", "enrol", "enrollment", "enrolment", "train", "training"), ENROLL),
    **dict.fromkeys(("test", "testing", "verify", "eval", "evaluation", "probe"), TEST),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), DEV),
}
_MOST_SPLIT_NAMES = 12
_OWN_COLUMNS = {"'utterance'", "'start'", "'end'", "'fold'", "'copy_of'"}


def read_manifest(path: Path) -> list[Utterance]:
    rows = list(read_table(path, _HEADINGS, required={"path", "speaker"}))
    has_splits = any(row.get("split") for _, row in rows)
    if rows and not has_splits:
        _refuse_misnamed_split(path, [row for _, row in rows])
    others = [key for key in rows[0][1] if key not in _HEADINGS.values()] if rows else []
    is_our_own = set(others) >= _OWN_COLUMNS
    others = [key for key in others if key != "''" and not (is_our_own and key in _OWN_COLUMNS)]
    folder, utterances, problems = str(path.parent), [], []
    for line, row in rows:
        split = _SPLITS.get(row.get("split", "").casefold(), "")
        if empty := [column for column in ("path", "speaker") if not row[column]]:
            problems.append(f"Line {line} has no {empty[0]}. Fill it in or delete the row.")
        elif has_splits and not split:
            problems.append(
                f"Line {line} has the split {row['split']!r}. Write enroll, test or dev."
            )
        name = os.path.normpath(row["path"].replace("\\", "/"))
        audio = os.path.join(folder, name)  # noqa: PTH118 - pathlib is slow on a million rows.
        speaker, session = tidy_name(row["speaker"]), row.get("session", "")
        columns = tuple((key[1:-1], row[key]) for key in others)
        utterance = Utterance(name, audio, speaker, split, session, None, columns)
        utterances.append(_as_recorded(utterance, row) if is_our_own else utterance)
    if problems:
        raise InputError(listing(f"{path} cannot be used:", problems))
    # A row that is repeated counts once, whatever its notes say.
    return list({utterance[:6]: utterance for utterance in utterances}.values())


def _as_recorded(utterance: Utterance, row: dict[str, str]) -> Utterance:
    """A study's utterances.csv keeps each utterance's id, and its place within its file."""
    start, end = (as_number(row[key]) for key in ("'start'", "'end'"))
    span = None if isnan(start) else (start, None if isnan(end) else end)
    return utterance._replace(name=row["'utterance'"] or utterance.name, span=span)


def _refuse_misnamed_split(path: Path, rows: list[dict[str, str]]) -> None:
    """Any column that is mostly words such as train, dev and test, and has two kinds of them."""
    for column in rows[0]:
        cells = Counter(row[column].casefold() for row in rows if row[column])
        sides = {cell: _SPLITS.get(re.split(r"[\W_\d]", cell)[0]) for cell in cells}
        named = sum(count for cell, count in cells.items() if sides[cell])
        is_split = len(set(sides.values()) - {None}) > 1 and 2 * named > cells.total()
        if is_split and column not in ("path", "speaker") and len(cells) <= _MOST_SPLIT_NAMES:
            raise InputError(
                f"The column {column} of {path} looks like a split. "
                "Call it split to use it, or delete it to get a seeded split."
            )


def read_priors(path: Path) -> dict[str, float]:
    """Each speaker's share of the traffic, on any scale, from the columns speaker and prior."""
    priors: dict[str, float] = {}
    for line, row in read_table(path, {**SPEAKER_HEADINGS, "prior": "prior"}, {"speaker", "prior"}):
        speaker, text = tidy_name(row["speaker"]), row["prior"]
        # A comma is a decimal mark, except where it could be a thousands separator.
        number = text if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) else text.replace(",", ".")
        prior = as_number(number.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if not 0 < prior < float("inf"):
            raise InputError(
                f"{path}, line {line}: the prior {text!r} must be a number above 0, "
                "written with a decimal point and no thousands separator."
            )
        if speaker in priors:
            raise InputError(f"{path}, line {line} repeats the speaker {speaker!r}. Keep one row.")
        priors[speaker] = prior
    return priors

"""Tables as spreadsheets save them and as people type them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from voxmix.corpus.utterance import MAX_UTTERANCES
from voxmix.errors import InputError
from voxmix.files import unguarded

MAX_BYTES = 1 << 29
SPEAKER_HEADINGS = dict.fromkeys(("speaker", "speakerid"), "speaker")
_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50
_NOT_LETTERS = re.compile(r"[\W_]")


def read_text(path: Path, most_rows: int = MAX_UTTERANCES) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MB. Split the corpus.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    if text.count("\n") > most_rows:
        raise InputError(f"{path} has over {most_rows:,} rows, the limit. Split the corpus.")
    return text


def tidy_name(name: str) -> str:
    """One spelling for a speaker's name, however its accents and spaces were typed."""
    return unicodedata.normalize("NFC", name.replace("\N{NO-BREAK SPACE}", " ").strip())


def as_number(text: str) -> float:
    """NaN for what is not a number."""
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return float("nan")


def read_table(
    path: Path, headings: Mapping[str, str], required: set[str], most_rows: int = MAX_UTTERANCES
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with its line number.

    `headings` maps spellings to columns. Any other column goes by its heading, in quotes.
    """
    text = read_text(path, most_rows)
    try:
        separator, header_line, header = _find_header(path, text, headings, required)
        columns = _columns(header, headings)
        keys = [name or f"'{cell.strip()}'" for name, cell in zip(columns, header, strict=True)]
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        first = next(place for place, name in enumerate(columns) if name)
        has_guards = "'" in text
        for row in reader:
            cells = [cell.strip() for cell in row]
            if has_guards:  # As in the tables that voxmix writes.
                cells = list(map(unguarded, cells))
            if reader.line_num <= header_line or not any(cells):
                continue
            may_be_header = _spelling(cells[min(first, len(cells) - 1)]) in headings
            if (may_be_header and _columns(cells, headings) == columns) or _is_comment(cells):
                continue
            if any(cells[len(columns) :]):
                raise InputError(
                    f"{path}, line {reader.line_num} has more cells than the header. "
                    f"Put quotes around text that holds {separator!r}."
                )
            cells += [""] * len(columns)
            yield reader.line_num, dict(zip(keys, cells, strict=False))
    except csv.Error as error:
        raise InputError(f"{path} is not a valid table ({error}). Check its quotes.") from None


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not any(cells[1:])


def _columns(cells: list[str], headings: Mapping[str, str]) -> list[str]:
    return [headings.get(_spelling(cell), "") for cell in cells]


def _spelling(heading: str) -> str:
    return _NOT_LETTERS.sub("", heading.casefold())


def _find_header(
    path: Path, text: str, headings: Mapping[str, str], required: set[str]
) -> tuple[str, int, list[str]]:
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text[:100_000]), delimiter=separator, skipinitialspace=True)
        for row in islice(reader, _TITLE_ROWS):
            columns = _columns(row, headings)
            if required <= set(columns):
                if repeated := [name for name in columns if name and columns.count(name) > 1]:
                    raise InputError(f"{path} has two columns for {repeated[0]}. Remove one.")
                return separator, reader.line_num, row
    raise InputError(
        f"{path} needs a header row with the columns {' and '.join(sorted(required))}."
    )

"""The one check before any training: every problem of the corpus, together."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from voxmix.corpus.utterance import ENROLL, TEST
from voxmix.errors import InputError, listing
from voxmix.files import read_json, write_json
from voxmix.pipeline.store import Record
from voxmix.seeds import digest
from voxmix.settings import Model, enrolment_shortfalls


def _read(receipts: list[str]) -> Iterator[Record]:
    return (Record(*fields) for path in receipts for fields in read_json(path))


def run(
    output: str,
    receipts: list[str],
    needs: list[dict[str, Any]],
    skip_bad_files: bool,
    open_set: bool,
) -> None:
    records: dict[tuple[str, ...], Record] = {}
    for each in _read(receipts):  # Front ends and conditions repeat the same utterances.
        records.setdefault((each.split, each.speaker, each.name), each)
    enrolled = {each.speaker for each in records.values() if each.split == ENROLL}
    checked = list(_with_test_problems(list(records.values()), enrolled, open_set))
    bad = [each for each in checked if each.problem]
    good = [each for each in checked if not each.problem]
    problems = [] if skip_bad_files else [each.problem for each in bad]
    problems += _study_problems(good, enrolled, needs, open_set)
    if problems:
        advice = " To go on without bad files, set corpus.skip_bad_files." * bool(
            bad and not skip_bad_files
        )
        raise InputError(
            listing(
                f"The corpus cannot be used as it is.{advice}",
                list(dict.fromkeys(problems)),
                most=5000,
            )
        )
    skipped = [
        {
            "utterance": each.name,
            "speaker": each.speaker,
            "split": each.split,
            "problem": each.problem,
        }
        for each in bad
    ]
    write_json(output, {**_facts(good, enrolled), "skipped": skipped})
    print(
        listing(
            f"{len(good)} utterances are usable, {len(bad)} skipped.",
            [each.problem for each in bad],
        )
    )


def _with_test_problems(
    records: list[Record], enrolled: set[str], open_set: bool
) -> Iterator[Record]:
    heard = {each.fingerprint: each.path for each in records if each.split == ENROLL}
    for each in records:
        if each.problem or each.split == ENROLL:
            yield each
        elif each.fingerprint in heard:
            twin = heard[each.fingerprint]
            yield each._replace(
                problem=f"{each.path} (test) is the same audio as {twin} (enrolment). Remove one."
            )
        elif each.speaker not in enrolled and not open_set:
            yield each._replace(
                problem=f"{each.path} tests the speaker {each.speaker!r}, who is not enrolled. "
                "Add enrolment audio, correct the name, or set strangers: unenrolled."
            )
        else:
            yield each


def _study_problems(
    good: list[Record], enrolled: set[str], needs: list[dict[str, Any]], open_set: bool
) -> Iterator[str]:
    tested = {each.speaker for each in good if each.split == TEST}
    if len(enrolled) < 2:
        yield f"Identification needs at least two speakers enrolled, not {len(enrolled)}. Add some."
    if not tested & enrolled:
        yield (
            "No enrolled speaker has a usable test utterance. Add recordings to test on: "
            "a speaker with only one is enrolled and not tested."
        )
    if open_set and tested <= enrolled:
        yield "strangers is set, but every tested speaker is enrolled. Add strangers' test audio."
    largest: dict[tuple[str, bool], dict[str, Any]] = {}  # Whoever suits it suits the smaller ones.
    for need in sorted(needs, key=lambda need: need["model"]["components"]):
        largest[digest(need["receipts"]), Model(**need["model"]).pooled] = need
    for need in largest.values():
        frames: Counter[str] = Counter()
        for each in _read(need["receipts"]):
            frames[each.speaker] += each.frames
        yield from enrolment_shortfalls(Model(**need["model"]), frames)


def _facts(good: list[Record], enrolled: set[str]) -> dict[str, Any]:
    sides = {side: [each for each in good if each.split == side] for side in (ENROLL, TEST)}
    sessions = {side: {(each.speaker, each.session) for each in own} for side, own in sides.items()}
    return {
        "speakers": len(enrolled),
        "strangers": len({each.speaker for each in good} - enrolled),
        "utterances": {side: len(own) for side, own in sides.items()},
        "minutes": {side: sum(each.seconds for each in own) / 60 for side, own in sides.items()},
        "has_sessions": all(each.session for each in good),
        "speakers_sharing_sessions": len(
            {speaker for speaker, _ in sessions[ENROLL] & sessions[TEST]}
        ),
        "fingerprint": digest(
            sorted((each.speaker, each.split, each.fingerprint) for each in good)
        ),
    }

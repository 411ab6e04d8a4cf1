"""The one check before any training: every problem of a corpus, together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from voxmix.corpus.roles import Fold, Roles
from voxmix.corpus.utterance import Utterance


class Usable(NamedTuple):
    folds: dict[str, Fold]
    background: list[Utterance]
    enrolled: list[str]
    bad: dict[Utterance, str]  # What was left out, and why.

    def everything(self) -> list[Utterance]:
        """The evaluated utterances, each once."""
        return list(
            dict.fromkeys(each for fold in self.folds.values() for side in fold for each in side)
        )


def sift(
    roles: Roles,
    background: Sequence[Utterance],
    unreadable: Callable[[Utterance], str],
    strangers: str,
) -> Usable:
    """Choose who is enrolled, and leave out the files that cannot be used."""
    enrolled = sorted({each.speaker for fold in roles.folds.values() for each in fold.enroll})
    known = set(enrolled := enrolled[::2] if strangers == "alternate" else enrolled)
    bad = {}

    def good(utterances: Sequence[Utterance], is_test: bool = False) -> list[Utterance]:
        for each in utterances:
            if problem := unreadable(each) or roles.leaks.get(each):
                bad[each] = problem
            elif is_test and each.speaker not in known and strangers == "none":
                bad[each] = (
                    f"{each.path} tests the speaker {each.speaker!r}, who is not enrolled. "
                    "Add enrolment audio, correct the name, or set strangers: unenrolled."
                )
        return [each for each in utterances if each not in bad]

    folds = {
        name: Fold(
            good([each for each in fold.enroll if each.speaker in known]),
            good(fold.test, is_test=True),
        )
        for name, fold in roles.folds.items()
    }
    return Usable(folds, good(background), enrolled, bad)


def study_problems(usable: Usable, protocol: Mapping[str, Any]) -> Iterator[str]:
    enrolled = set(usable.enrolled)
    tested = {each.speaker for fold in usable.folds.values() for each in fold.test}
    if not enrolled:
        yield "The corpus enrols nobody. Mark some recordings as enroll."
    elif len(enrolled) < 2:
        yield f"Identification needs at least two speakers enrolled, not {len(enrolled)}. Add some."
    if not tested & enrolled:
        yield (
            "No enrolled speaker has a usable test utterance. Add recordings to test on: "
            "a speaker with only one, or only copies of one, is enrolled and not tested."
        )
    if protocol["strangers"] != "none" and tested <= enrolled:
        yield "strangers is set, but every tested speaker is enrolled. Add strangers' test audio."
    for fold in usable.folds.values():
        for speaker in sorted(enrolled - {each.speaker for each in fold.enroll}):
            yield f"Speaker {speaker!r} has no usable enrolment. Add speech, or exclude them."
    if protocol["imports_vectors"]:
        names = {each.name for each in usable.everything()}
        for each in (each for each in usable.background if each.name in names):
            yield (
                f"{each.name} is an id in both the corpus and the background, so both would get "
                "the same imported vector. List one of them from a folder further up."
            )
    if protocol["background"] and len({each.speaker for each in usable.background}) < 2:
        yield "The background needs at least two speakers with usable recordings. Add some."

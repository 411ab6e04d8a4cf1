"""Find both sides of each trial in the study, and refuse any trial that would leak."""

from pathlib import Path
from typing import Any

from voxmix.corpus.tables import tidy_name
from voxmix.corpus.trials import Ids, TrialList, read_trials
from voxmix.errors import InputError, listing
from voxmix.files import write_arrays
from voxmix.pipeline.store import Entry, read_entries


def run(trials: str, split: str, settings: dict[str, Any], output: str) -> None:
    enrolment, tests = read_entries(split, "all/enroll"), read_entries(split, "all/test")
    entries, enrolled = (
        {each.name: each for each in enrolment + tests},
        {each.speaker for each in enrolment},
    )
    ids, tested = Ids(entries), {each.name for each in tests}
    rows, problems = {}, []

    def problem(enroll: Entry | None, speaker: str, test: Entry, target: bool) -> str | None:
        if target != (speaker == test.speaker):
            return (
                f"the corpus has the speakers {speaker!r} and {test.speaker!r}. Correct the label"
            )
        if enroll and target and enroll.original == test.original:
            return f"{enroll.name} and {test.name} are the same audio. Remove the trial"
        if not enroll and test.name not in tested:
            return f"{test.name} is enrolment speech. Give the corpus a split that makes it a test"
        if test.name not in tested and settings["learners"]:
            return f"{settings['learners'][0]} learns from {test.name}. Give the study a background"
        if enroll and settings["imported"]:
            return f"{settings['imported'][0]} has scores only for speakers, not for {enroll.name}"
        return None

    for trial in read_trials(Path(trials)):
        enroll, test = (entries.get(ids.find(text)) for text in (trial.enroll, trial.test))
        speaker = enroll.speaker if enroll else tidy_name(trial.enroll)
        if not test or not (enroll or speaker in enrolled):
            absent = trial.enroll if test else trial.test
            problems.append(
                f"Line {trial.line}: {absent} is not in the study, "
                f"whose ids are like {tests[0].name}."
            )
        elif cause := problem(enroll, speaker, test, trial.target):
            problems.append(f"Line {trial.line}: {cause}.")
        else:
            rows[enroll.name if enroll else speaker, test.name, bool(enroll)] = trial.target
    if len(set(rows.values())) < 2 and not problems:
        problems.append("It needs both target and non-target trials.")
    if problems:
        raise InputError(listing(f"{trials} cannot be used:", problems, most=20))
    write_arrays(output, TrialList.of(*zip(*rows, strict=True))._asdict())
    print(f"Found both sides of {len(rows)} trials.")

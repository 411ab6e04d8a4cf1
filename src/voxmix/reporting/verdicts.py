"""Sentences that follow from a study's numbers."""

from typing import Any

Row = dict[str, Any]
SIGNIFICANCE = 0.05


def _named(row: Row) -> str:
    return (
        f"{row['system']} ({row['components']} components)"
        if "components" in row
        else row["system"]
    )


def findings(systems: list[Row], speakers: int) -> list[str]:
    best = min(systems, key=lambda row: row["error_percent"])
    tied = [row for row in systems if row["error_percent"] == best["error_percent"]]
    who = ", ".join(dict.fromkeys(map(_named, tied)))
    opening = (
        f"With all {speakers} speakers enrolled, the lowest error is "
        f"{best['error_percent']:.2f}% (95% interval {best['ci_low']:.2f}–{best['ci_high']:.2f}%) "
        f"of {best['trials']} tests: {who}."
    )
    runs = {(row["system"], row["mixtures"]): row for row in systems}
    compared = (row for row in systems if "difference" in row)
    sentences = (comparison(row, runs[row["reference"], row["mixtures"]]) for row in compared)
    return [opening, *dict.fromkeys(sentences)]


def comparison(row: Row, reference: Row) -> str:
    subject, other = _named(row), _named(reference)
    if row["difference_low"] == row["difference_high"] == 0:
        return f"{subject} makes as many errors as {other} for every speaker."
    numbers = (
        f"{row['difference']:+.2f} points, 95% interval {row['difference_low']:+.2f} to "
        f"{row['difference_high']:+.2f}, p = {row['p_value']:.2g}, "
        f"or {row['p_holm']:.2g} after Holm's correction"
    )
    if row["p_value"] >= SIGNIFICANCE:
        return f"{subject} cannot be told from {other}: {numbers}."
    direction = "better" if row["difference"] < 0 else "worse"
    return f"{subject} is {direction} than {other}: {numbers}."


def sessions(corpus: Row) -> str:
    if not corpus["has_sessions"]:
        return "The corpus has no session labels, so enrolment and test may share a session."
    if shared := corpus["speakers_sharing_sessions"]:
        return f"Enrolment and test share a session for {shared} of {corpus['speakers']} speakers."
    return "Enrolment and test share no session."


def copies(corpus: Row) -> str:
    if not corpus["audio_was_read"]:
        return "No audio was read, so copies of a recording were not looked for."
    if corpus["copies"]:
        return f"{corpus['copies']} utterances are copies, and stayed with their originals."
    return "No recording was found to be a copy of another."


def room(row: Row) -> str:
    right, chance = 100 - row["error_percent"], 100 - row["chance_error_percent"]
    measured = (
        f"From the quietest fifth of each test's frames alone, {row['system']} names {right:.1f}% "
        f"rightly, where chance is {chance:.1f}%."
    )
    if row["ci_high"] >= row["chance_error_percent"]:
        return f"{measured} That cannot be told from chance: there is no sign of learning the room."
    return (
        f"{measured} Where those frames are pauses, the models have learnt the room and the "
        "microphone as well as the voice, and errors will be higher on other equipment."
    )

"""Sentences that follow from a study's numbers."""

from typing import Any

Row = dict[str, Any]
SIGNIFICANCE = 0.05


def findings(systems: list[Row]) -> list[str]:
    best = min(systems, key=lambda row: row["error_percent"])
    tied = [row for row in systems if row["error_percent"] == best["error_percent"]]
    who = ", ".join(f"{row['system']} at {row['mixtures']} mixtures" for row in tied)
    opening = (
        f"With all {best['speakers']} speakers enrolled, the lowest error is "
        f"{best['error_percent']:.2f}% (95% interval {best['ci_low']:.2f}–{best['ci_high']:.2f}%) "
        f"of {best['trials']} tests: {who}."
    )
    return [opening, *(comparison(row) for row in systems if "difference" in row)]


def comparison(row: Row) -> str:
    subject = f"At {row['mixtures']} mixtures, {row['system']}"
    if row["difference_low"] == row["difference_high"] == 0:
        return f"{subject} makes as many errors as {row['reference']} for every speaker."
    numbers = (
        f"{row['difference']:+.2f} points, 95% interval {row['difference_low']:+.2f} to "
        f"{row['difference_high']:+.2f}, p = {row['p_value']:.2g}"
    )
    if row["p_value"] >= SIGNIFICANCE:
        return f"{subject} cannot be told from {row['reference']} ({numbers})."
    direction = "better" if row["difference"] < 0 else "worse"
    return f"{subject} is {direction} than {row['reference']} ({numbers})."


def sessions(corpus: Row) -> str:
    if not corpus["has_sessions"]:
        return "The corpus has no session labels, so enrolment and test may share a session."
    if shared := corpus["speakers_sharing_sessions"]:
        return f"Enrolment and test share a session for {shared} of {corpus['speakers']} speakers."
    return "Enrolment and test share no session."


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

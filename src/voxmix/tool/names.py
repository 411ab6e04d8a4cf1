"""What a speaker in a model file may be called."""

from collections.abc import Iterable

UNKNOWN = "unknown"


def name_problems(speakers: Iterable[str]) -> list[str]:
    return [
        f"A speaker cannot be called {name!r}: {UNKNOWN!r} means a stranger. Rename them."
        for name in speakers
        if name.casefold() in (UNKNOWN, "")
    ]

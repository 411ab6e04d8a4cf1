"""The one exception that means "your input needs attention", as opposed to a fault in voxmix."""


class InputError(ValueError):
    """A file or setting cannot be used. The message names it and gives the remedy."""


def listing(heading: str, problems: list[str], most: int = 200) -> str:
    """One message for many problems."""
    rest = [f"... and {len(problems) - most} more."] * (len(problems) > most)
    return "\n  - ".join([heading, *problems[:most], *rest])

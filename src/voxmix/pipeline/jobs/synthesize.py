"""Write the demo's corpus."""

from pathlib import Path
from typing import Any

from voxmix.corpus.synthesis import synthesize


def run(output: str, **size: Any) -> None:
    synthesize(Path(output), **size)
    print(f"Synthesised {size['speakers']} voices.")

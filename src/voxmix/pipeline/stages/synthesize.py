"""Write the demo's corpus."""

from pathlib import Path
from typing import Any

from voxmix.corpus.synthesis import synthesize


def run(size: dict[str, Any], seed: int, output: str) -> None:
    synthesize(Path(output), seed=seed, **size)
    print(f"Synthesised {size['speakers']} voices.")

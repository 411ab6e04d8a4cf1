"""Fetch the pretrained encoder, into a folder that a cluster's nodes share."""

from pathlib import Path

from voxmix.files import atomic
from voxmix.neural.location import from_hub


def run(output: str) -> None:
    content = Path(from_hub()).read_bytes()
    with atomic(output) as file:
        file.write(content)
    print(f"Saved the encoder as {output}.")

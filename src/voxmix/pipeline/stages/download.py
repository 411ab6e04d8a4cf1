"""Fetch an open corpus."""

from pathlib import Path

from voxmix.corpus.download import download


def run(url: str, checksum: str, output: str) -> None:
    download(url, checksum, Path(output))
    print(f"Unpacked {url} into {output}.")

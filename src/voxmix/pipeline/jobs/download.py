"""Fetch an open corpus."""

from pathlib import Path

from voxmix.corpus.download import download


def run(output: str, url: str, checksum: str) -> None:
    download(url, checksum, Path(output))
    print(f"Unpacked {url} into {output}.")

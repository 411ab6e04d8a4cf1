"""Digests of code. As a rule's parameter, one makes an edit rerun the rule."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from voxmix.files import file_stamp
from voxmix.pipeline.home import PACKAGE
from voxmix.seeds import digest
from voxmix.settings import Kind
from voxmix.usercode import source_files

_EVERY_STAGE = (
    *("errors.py", "files.py", "seeds.py", "settings.py", "simd.py", "usercode.py"),
    *("features/segments.py", "features/speech.py", "features/storage.py", "pipeline/store.py"),
)


def stage_files(stage: str, *places: str) -> set[Path]:
    """The stage's module, and these files and folders of the package."""
    files = set()
    for place in (f"pipeline/stages/{stage}.py", *_EVERY_STAGE, *places):
        path = PACKAGE / place
        files |= set(path.rglob("*.*")) if path.is_dir() else {path}
    return {
        file for file in files if file.suffix in (".py", ".jinja", ".mplstyle", ".npz", ".json")
    }


@cache
def _file_digest(file: Path) -> str:
    return digest(file.read_bytes().decode("latin-1"))


def source(stage: str, *places: str) -> str:
    return digest(sorted(map(_file_digest, stage_files(stage, *places))))


@cache
def _reference_digest(reference: str) -> list[str]:
    return sorted(map(_file_digest, source_files(reference)))


def user_source(parts: Iterable[Kind]) -> str:
    """The user's code and data behind these parts."""
    return digest(
        [[*map(_reference_digest, each.user_code), stamps(each.user_files)] for each in parts]
    )


def stamps(paths: Iterable[str]) -> list[list[int]]:
    """Snakemake would overlook an input that was replaced by an older file."""
    return [file_stamp(path) for path in paths]

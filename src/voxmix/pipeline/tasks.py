"""A task is everything that one job depends on. Its digest is the rule's only parameter."""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from voxmix.files import write_json
from voxmix.pipeline.home import PACKAGE
from voxmix.seeds import digest

_IMPORT = re.compile(r"^\s*from (voxmix[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
BASE_MEMORY_MB = 600
BASE_MINUTES = 10


@cache
def _imports(file: Path) -> set[Path]:
    modules = set()
    for module, names in _IMPORT.findall(file.read_text(encoding="utf-8")):
        modules |= {module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))}
    files = (PACKAGE.parent / f"{module.replace('.', '/')}.py" for module in modules)
    return {each for each in files if each.is_file()}


def sources(job: str) -> set[Path]:
    """The job's module, all of voxmix that it imports, and the templates named after them."""
    found, waiting = set(), [PACKAGE / f"pipeline/jobs/{job}.py"]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _imports(file)
    return found | {
        template for file in found for template in file.parent.glob(f"{file.stem}.*.jinja")
    }


@cache
def source_digest(job: str) -> str:
    return digest([file.read_text(encoding="utf-8") for file in sorted(sources(job))])


def paths(*values: Any) -> list[str]:
    """Every path in nested lists, once, leaving out None."""
    nested = ([each] if isinstance(each, str) else paths(*each) for each in values if each)
    return list(dict.fromkeys(path for each in nested for path in each))


@dataclass
class Task:
    """`run(output, **arguments)` of the module `job`."""

    job: str
    output: str
    arguments: dict[str, Any]
    inputs: list[str] = field(default_factory=list)
    held_bytes: float = 0  # What the job holds in memory at once, roughly.
    operations: float = 0  # Frame-Gaussian pairs or the like, at about 20 ns each on a slow node.

    @cached_property
    def digest(self) -> str:
        return digest(self.job, self.output, self.arguments, source_digest(self.job))

    @property
    def memory_mb(self) -> int:
        return BASE_MEMORY_MB + int(self.held_bytes / 1e6)

    @property
    def minutes(self) -> int:
        return BASE_MINUTES + int(self.operations * 20e-9 / 60)

    def write(self, path: str) -> None:
        write_json(path, {"job": self.job, "output": self.output, "arguments": self.arguments})

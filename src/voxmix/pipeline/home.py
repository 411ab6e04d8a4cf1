"""Where the workflow's files are, and how to start it."""

import sys
from collections.abc import Sequence
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel carries a copy of the checkout's Snakefile, workflow/, profiles/ and config/.
HOME = PACKAGE / "home" if (PACKAGE / "home").is_dir() else PACKAGE.parents[1]


def snakemake_command(options: Sequence[str]) -> list[str]:
    """Snakemake on the packaged workflow. The profile "slurm" is the packaged one."""
    slurm = str(HOME / "workflow/profiles/slurm")
    words = [
        part
        for each in options
        for part in (each.split("=") if each == "--profile=slurm" else [each])
    ]
    words = [
        slurm if (before, word) == ("--profile", "slurm") else word
        for before, word in zip(["", *words], words, strict=False)
    ]
    return [sys.executable, "-m", "snakemake", "--snakefile", str(HOME / "Snakefile"), *words]

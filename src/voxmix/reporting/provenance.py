"""What a result came from, so that it can be made again."""

import platform
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

_PACKAGES = (
    "voxmix",
    "snakemake",
    "numpy",
    "scipy",
    "numba",
    "soundfile",
    "soxr",
    "av",
    "matplotlib",
    "pandas",
    "librosa",
    "onnxruntime",
)


def _revision() -> str | None:
    """The commit, if voxmix runs from its own checkout."""
    checkout = Path(__file__).parents[3]
    if not (checkout / ".git").exists() or not shutil.which("git"):
        return None

    def git(*arguments: str) -> str:
        return subprocess.run(
            ["git", *arguments], cwd=checkout, capture_output=True, text=True, check=False
        ).stdout.strip()

    edited = git("--no-optional-locks", "status", "--porcelain", "src", "workflow", "Snakefile")
    return git("rev-parse", "HEAD") + "-edited" * bool(edited) or None


def provenance(
    config: dict[str, Any], corpus: dict[str, Any], synthetic: bool, code: str
) -> dict[str, Any]:
    swept = (seed for sweep in config["sweeps"] for seed in sweep["vary"].get("seed", []))
    return {
        "settings": config,
        "seeds": sorted({config["seed"], *swept}),
        "corpus": corpus | {"synthetic": synthetic},
        "code": {"revision": _revision(), "source_digest": code},
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES},
    }

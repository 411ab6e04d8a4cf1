"""Whole runs of the workflow beside the baseline script, start-up and figures included.

python benchmarks/experiments.py real MANIFEST | yoho | scale
"""

import sys
from pathlib import Path

from harness import SCRATCH, baseline, command, jobs, show, study, write_manifest

from voxmix.corpus.folders import read_yoho
from voxmix.corpus.synthesis import synthesize

PAPER = ["ML", "MAP", "FUZZY-MAP"]


def synthetic(speakers: int, enroll: int, test: int) -> Path:
    name = f"synthetic-{speakers}-{enroll}-{test}"
    folder = SCRATCH / "corpora" / name
    if not (folder / "manifest.csv").exists():
        synthesize(folder, speakers, enroll, test, seconds=4, seed=1)
    return write_manifest(name, read_yoho(folder))


def timed(label: str, manifest: Path, systems: list[str], **settings: object) -> dict:
    seconds = study(label, manifest, systems=systems, **settings)
    by_rule = jobs(label).groupby("rule").seconds.sum().nlargest(4)
    profile = ", ".join(f"{rule} {seconds:.0f}" for rule, seconds in by_rule.items())
    return {
        "run": label,
        "seconds": seconds,
        "jobs": len(jobs(label)),
        "peak MB": jobs(label).mb.max(),
        "job seconds": profile,
    }


def against_baseline(manifest: Path, runs: dict[str, list[str]], **settings: object) -> None:
    seconds, errors = baseline(manifest, 16, 32)
    print(f"Baseline script: {seconds:.1f} s, errors {errors}.\n")
    rows = [timed(label, manifest, systems, **settings) for label, systems in runs.items()]
    show([row | {"speed-up": seconds / row["seconds"]} for row in rows])


def planning(manifest: Path, finished: str) -> None:
    (SCRATCH / "bare.smk").write_text("rule all:\n    input: []\n")
    labelled = {"corpus": {"synthetic": True}}
    cases = {
        "bare Snakemake": lambda: command(
            [sys.executable, "-m", "snakemake", "-s", "bare.smk", "--dry-run"]
        )[0],
        "dry run from nothing": lambda: study("planned", manifest, "--dry-run", **labelled),
        "nothing to do": lambda: study(finished, manifest, fresh=False, systems=PAPER, **labelled),
    }
    best = {name: min(case() for _ in range(3)) for name, case in cases.items()}
    show(
        [
            {"case": name, "seconds": each, "ratio": each / best["bare Snakemake"]}
            for name, each in best.items()
        ]
    )


def main(which: str, *manifest: str) -> None:
    command(
        [sys.executable, "-c", "import voxmix.features.kernels, voxmix.models.kernels"]
    )  # Compile.
    labelled = {"corpus": {"synthetic": True}}
    if which == "real":
        against_baseline(
            Path(*manifest).absolute(), {"ml": ["ML"], "paper": PAPER, "fused": ["FUSED"]}
        )
    elif which == "yoho":
        yoho = synthetic(138, 96, 40)
        against_baseline(yoho, {"yoho-ml": ["ML"], "yoho-paper": PAPER}, **labelled)
        planning(yoho, "yoho-paper")
    else:
        sizes = {
            "scale-1": (138, 10, 4),
            "utterances-x10": (138, 96, 40),
            "speakers-x10": (1380, 10, 4),
        }
        for label, size in sizes.items():
            show([timed(label, synthetic(*size), PAPER, mixtures=[32], **labelled)])


if __name__ == "__main__":
    main(*sys.argv[1:])

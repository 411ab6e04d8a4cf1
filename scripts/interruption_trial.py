"""Kill a study at seeded moments and fill its disk; resumed, it must give the same results.

uv run scripts/interruption_trial.py [KILLS]

Filling the disk mounts a small file system, so that part runs only as root on Linux.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from voxmix.corpus.synthesis import synthesize
from voxmix.pipeline.home import snakemake_command


def start(folder: Path, *options: str) -> subprocess.Popen:
    folder.mkdir(exist_ok=True)
    command = snakemake_command(
        ["--cores", "2", *options, "--configfile", str(folder.parent / "study.json")]
    )
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet, start_new_session=True)


def results(folder: Path) -> dict[str, bytes]:
    root = folder / "results/trial"
    return {
        path.name: path.read_bytes() for path in [*root.glob("tables/*"), *root.glob("figures/*")]
    }


def resume_and_compare(folder: Path, expected: dict[str, bytes], event: str) -> None:
    """The commands that docs/cluster.md gives."""
    if start(folder, "--unlock").wait() or start(folder).wait():
        log = max(folder.glob(".snakemake/log/*")).read_text()
        sys.exit(f"FAILED to resume: {event}.\n{log[-3000:]}")
    if differing := {name for name, _ in results(folder).items() ^ expected.items()}:
        sys.exit(f"FAILED: {event}. These differ: {', '.join(sorted(differing))}.")
    print(f"Same results: {event}.", flush=True)


def fill_disk(folder: Path, expected: dict[str, bytes]) -> None:
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder], check=True)
    try:
        if not start(folder).wait():
            sys.exit("FAILED: the disk did not fill.")
        subprocess.run(["mount", "-o", "remount,size=100m", folder], check=True)
        resume_and_compare(folder, expected, "the disk filled")
    finally:
        subprocess.run(["umount", folder], check=True)


def main(root: Path, kills: int) -> None:
    synthesize(
        root / "voices", speakers=8, enroll_utterances=8, test_utterances=6, seconds=2, seed=0
    )
    corpus = {"layout": "yoho", "path": str(root / "voices"), "synthetic": True}
    (root / "study.json").write_text(
        json.dumps({"name": "trial", "corpus": corpus, "mixtures": [8], "systems": ["MAP"]})
    )
    for folder in (root / "warm-up", root / "undisturbed"):
        began = time.perf_counter()
        if start(folder).wait():
            sys.exit("FAILED: the undisturbed run.")
    duration, expected = time.perf_counter() - began, results(folder)
    moments = random.Random(0)
    for index in range(kills):
        moment = (index + moments.random()) / kills * duration
        process = start(root / "killed")
        time.sleep(moment)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        resume_and_compare(root / "killed", expected, f"killed at {moment:.1f} of {duration:.1f} s")
        shutil.rmtree(root / "killed")
    if sys.platform == "linux" and os.geteuid() == 0:
        fill_disk(root / "small-disk", expected)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 20)

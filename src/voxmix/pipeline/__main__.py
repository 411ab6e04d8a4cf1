"""Run one job: `python -m voxmix.pipeline TASK_FILE`."""

import gc
import json
import resource
import sys
import time
from importlib import import_module
from pathlib import Path

from voxmix.errors import InputError


def main(task_file: str) -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    start = time.perf_counter()
    task = json.loads(Path(task_file).read_bytes())
    gc.disable()  # Collecting while NumPy and Numba load finds nothing, and costs time.
    job = import_module(f"voxmix.pipeline.jobs.{task['job']}")
    gc.freeze()
    gc.enable()
    try:
        job.run(task["output"], **task["arguments"])
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(
            f"Error: {task['output']} was not made: {error}. Check the disk's space and run again."
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
    print(f"Took {time.perf_counter() - start:.1f} s and {peak:.0f} MB.")


main(sys.argv[1])

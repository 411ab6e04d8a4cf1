"""Every job runs one task of the plan, which knows its inputs, settings, source and size."""

import gc
import os
import sys
import threading

from snakemake.exceptions import IncompleteCheckpointException
from snakemake.settings.types import DeploymentMethod

from voxmix.errors import InputError
from voxmix.pipeline.config import refuse_repeats
from voxmix.pipeline.workflow import Workflow


def or_stop(function, *arguments):
    """Show a user's mistake as its message alone."""
    try:
        return function(*arguments)
    except InputError as error:
        sys.exit(f"Error: {error}")


or_stop(refuse_repeats, workflow.configfiles)
voxmix = or_stop(Workflow, config)
config.update(voxmix.study.config)  # Captions quote the defaults too.

RESULTS, WORK = voxmix.study.folder, voxmix.study.work
LOGS = f"logs/{config['name']}"
FIGURES = list(voxmix.study.figures())
USE_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
# Jobs share Snakemake's environment. With conda deployment they use the one that the file created.
CONDA = "voxmix" if USE_CONDA else "../../environment.yml"
os.environ.update(VOXMIX_PYTHON="python" if USE_CONDA else sys.executable)
RUN = '"$VOXMIX_PYTHON" -P -m voxmix.pipeline {params.task:q} 2>&1 | tee {log:q}'


def plan():
    if voxmix.source_task:
        getattr(checkpoints, voxmix.source_task.job).get()
    return or_stop(voxmix.plan)


class Job:
    """The parts of a rule whose main output is `pattern`."""

    def __init__(self, pattern):
        self.output = pattern

    def task(self, wildcards):
        if voxmix.source_task and self.output == voxmix.source_task.output:
            return voxmix.source_task
        return plan().tasks[self.output.format(**wildcards)]

    def input(self, wildcards):
        return self.task(wildcards).inputs

    def task_file(self, wildcards):
        return voxmix.task_file(self.task(wildcards))

    def sized(self, wildcards):
        try:
            return self.task(wildcards)
        except IncompleteCheckpointException:  # A dry run asks before the corpus exists.
            return voxmix.source_task

    def memory(self, wildcards, attempt):
        return self.sized(wildcards).memory_mb * attempt

    def minutes(self, wildcards, attempt):
        return self.sized(wildcards).minutes * attempt


def is_forced(rule):
    return workflow.dag_settings.forceall or rule in workflow.dag_settings.forcerun


def exit_promptly():
    """Spare a finished run the scheduler's last one-second timers, and collecting garbage."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
    gc.freeze()

"""What the Snakefile calls: the study, its plan once the corpus exists, and each job's task."""

import re
import shutil
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from voxmix.pipeline.config import resolve
from voxmix.pipeline.jobs.tabulate import COLUMNS
from voxmix.pipeline.plan import Plan
from voxmix.pipeline.study import Study
from voxmix.pipeline.tasks import Task

_FIGURE = re.compile(r"((error_rate|det|open_set_curve|reliability)_\d+|sweep_.+)\.(png|pdf)")


class Workflow:
    def __init__(self, config: Mapping[str, Any]) -> None:
        self.study = Study(resolve(config))
        self.source_task = self._source_task()
        self._plan: Plan | None = None
        self._source_time = 0
        self._unwritten: dict[str, Task] | None = {}

    def _source_task(self) -> Task | None:
        config, source = self.study.config, self.study.source
        if config["corpus"]["layout"] == "demo":
            demo = config["corpus"]["demo"]
            seconds = (
                demo["speakers"]
                * (demo["enroll_utterances"] + demo["test_utterances"])
                * demo["seconds"]
            )
            return Task(
                "synthesize", source, {**demo, "seed": config["seed"]}, operations=seconds * 2e5
            )
        if self.study.download:
            return Task("download", source, self.study.download, operations=3e11)
        return None

    def plan(self) -> Plan:
        """Made again only if the corpus has been synthesised or downloaded since."""
        source_time = Path(self.study.source).stat().st_mtime_ns if self.source_task else 0
        if self._plan is None or source_time != self._source_time:
            self._plan, self._source_time = Plan(self.study), source_time
        return self._plan

    def task_file(self, task: Task) -> str:
        """Where the job will find its task. Nothing is written before `start`, as in a dry run."""
        path = f"{self.study.work}/tasks/{task.job}-{task.digest}.json"
        if task.job == "download":  # Studies share it, and its name holds all that it depends on.
            path = f"{task.output}.json"
        if self._unwritten is not None:
            self._unwritten[path] = task
        elif task.job == "download" or not Path(path).exists():
            task.write(path)
        return path

    def start(self, is_forced: Callable[[str], bool]) -> None:
        """Jobs reuse each speaker's features and models, unless their rule is forced."""
        for rule, folder in (("features", "features"), ("train", "models")):
            if is_forced(rule):
                shutil.rmtree(f"{self.study.work}/{folder}", ignore_errors=True)
        waiting, self._unwritten = self._unwritten or {}, None
        for task in waiting.values():
            self.task_file(task)

    def tidy(self) -> None:
        """Delete what newer files have replaced. What belongs to other settings stays for reuse."""
        shutil.rmtree(f"{self.study.work}/tasks", ignore_errors=True)
        for partial in list(Path(self.study.folder).rglob(".*.partial")):
            shutil.rmtree(partial) if partial.is_dir() else partial.unlink()
        if self._plan is None:
            return
        self._remove_outdated_results()
        wanted: Collection[str] = self._plan.stages.units | self._plan.tasks.keys()
        batched = (
            task for task in self._plan.tasks.values() if task.job in ("features", "train", "score")
        )
        for folder in {Path(task.output).parent for task in batched}:
            for file in folder.glob("*"):
                if str(file) not in wanted:
                    file.unlink()

    def _remove_outdated_results(self) -> None:
        """Figures and tables of earlier settings would not match the provenance beside them."""
        folder, figures = Path(self.study.folder), self.study.figures()
        for name in set(COLUMNS) - set(self.study.tables()):
            (folder / f"tables/{name}.csv").unlink(missing_ok=True)
        for file in folder.glob("figures/*"):
            if _FIGURE.fullmatch(file.name) and file.stem not in figures:
                file.unlink()

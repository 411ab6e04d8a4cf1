"""The whole plan of a study: its runs' tasks, and the check, tables and report around them."""

from dataclasses import asdict, replace
from typing import Any

from voxmix.corpus.utterance import ENROLL, TEST
from voxmix.pipeline.judging import Judging
from voxmix.pipeline.stages import Stages
from voxmix.pipeline.study import Run, Study
from voxmix.pipeline.tasks import Task, paths, source_digest
from voxmix.seeds import digest


class Plan:
    """`tasks` holds every task of the study, by its output."""

    def __init__(self, study: Study) -> None:
        self.study, self.config, self.stages = study, study.config, Stages(study)
        self.judging = Judging(study, self.stages)
        self.tasks, self.add, self.corpus = self.stages.tasks, self.stages.add, self.stages.corpus
        summary = self._summary()
        if "export" in self.config:
            self.judging.export(study.runs[self.config["export"], self.config["mixtures"][-1]])
        self._check()
        self._report(summary, self._figures(summary))

    def _check(self) -> str:
        receipts = [task.output for task in self.tasks.values() if task.job == "features"]
        needs = {}
        for front_end, degradation, model in self.stages.trainings:
            features = self.stages.features(front_end, degradation, ENROLL)
            need = {"receipts": paths(list(features.receipts.values())), "model": asdict(model)}
            needs[digest(need)] = need
        arguments = {
            "receipts": receipts,
            "needs": [needs[key] for key in sorted(needs)],
            "skip_bad_files": self.config["corpus"]["skip_bad_files"],
            "open_set": self.config["strangers"] != "none",
        }
        held_bytes = 2000 * (self.corpus.count(ENROLL) + self.corpus.count(TEST))
        return self.add(Task("check", self.judging.check, arguments, receipts, held_bytes))

    def _diagnosis(self, reference: Run) -> str:
        streams = [
            {"system": name, "mixtures": mixtures, **self.stages.trained(stream, run.enroll)}
            for (name, mixtures), run in self.study.runs.items()
            for stream in run.system.streams
        ]
        mixtures = [each for each in reference.system.streams if each.model.kind != "supervector"]
        models = self.stages.trained(mixtures[0], reference.enroll)["models"] if mixtures else []
        evaluation = self.judging.evaluation(reference, main=True)
        task = Task(
            "diagnose",
            f"{self.study.work}/diagnosis.json",
            {
                "streams": streams,
                "models": models,
                "evaluation": evaluation,
                "enrolled": self.corpus.speakers,
            },
            paths([each["models"] for each in streams], evaluation),
            held_bytes=len(self.corpus.speakers) * 1e5,
        )
        return self.add(task)

    def _summary(self) -> str:
        study, judging, last = self.study, self.judging, self.config["mixtures"][-1]
        reference = study.runs[study.reference, last]
        plain = replace(
            reference, system=replace(reference.system, prior=None, prior_fuzziness=None)
        )
        main = [
            ({"mixtures": size, "system": name}, run) for (name, size), run in study.runs.items()
        ]
        swept = [
            ({"sweep": name, **point, "system": run.system.name}, run)
            for name, sweep in study.sweeps.items()
            for point, run in sweep
        ]
        choices: dict[str, dict[str, Any]] = {}
        for label, run in main + swept:
            for file in judging.choices(run):
                choices.setdefault(file, label | {"file": file})
        quiet = judging.evaluation(plain, "quiet")
        traffic = main if "traffic" in self.config else []
        lists = {
            "runs": [label | {"file": judging.evaluation(run, main=True)} for label, run in main],
            "sweeps": [label | {"file": judging.evaluation(run)} for label, run in swept],
            "traffic": [label | {"file": judging.traffic(run)} for label, run in traffic],
            "choices": list(choices.values()),
            "room": [{"mixtures": last, "system": study.reference, "file": quiet}],
        }
        files = {"check": judging.check, "diagnosis": self._diagnosis(reference)}
        arguments = {
            **lists,
            **files,
            "enrolled": self.corpus.speakers,
            "reference": study.reference,
            "seed": self.config["seed"],
            "tables": {name: f"{study.folder}/tables/{name}.csv" for name in study.tables()},
        }
        inputs = paths([each["file"] for rows in lists.values() for each in rows], *files.values())
        held_bytes = self.corpus.count(TEST) * len(main + swept) * 400
        return self.add(
            Task("tabulate", f"{study.work}/summary.json", arguments, inputs, held_bytes)
        )

    def _figures(self, summary: str) -> dict[str, str]:
        common = {
            "summary": summary,
            "label": self.study.label,
            "condition": self.config["condition"],
        }
        folder = f"{self.study.folder}/figures"
        return {
            name: self.add(Task("plot", f"{folder}/{name}.png", common | figure, [summary]))
            for name, figure in self.study.figures().items()
        }

    def _report(self, summary: str, figures: dict[str, str]) -> str:
        jobs = {"report", *(task.job for task in self.tasks.values())}
        arguments = {
            "summary": summary,
            "figures": figures,
            "config": self.config,
            "label": self.study.label,
            "synthetic": self.study.synthetic,
            "code": digest(sorted(map(source_digest, jobs))),
        }
        output = f"{self.study.folder}/report.html"
        return self.add(Task("report", output, arguments, [summary, *figures.values()]))

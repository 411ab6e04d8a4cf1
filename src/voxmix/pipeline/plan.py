"""The whole plan of a study: from scores to the check, evaluations, tables and report."""

from dataclasses import asdict, replace
from typing import Any

from voxmix.corpus.utterance import ENROLL, TEST
from voxmix.evaluation.curves import set_sizes
from voxmix.pipeline.stages import Stages
from voxmix.pipeline.study import Run, Study
from voxmix.pipeline.tasks import Task, source_digest
from voxmix.recognition.decision import known_priors
from voxmix.seeds import digest
from voxmix.settings import AUTO, DEFAULT_FUZZINESS, Model


def _paths(*values: Any) -> list[str]:
    """Every path in nested lists, once."""
    flat = (
        path
        for each in values
        if each
        for path in ([each] if isinstance(each, str) else _paths(*each))
    )
    return list(dict.fromkeys(flat))


class Plan:
    """`tasks` holds every task of the study, by its output."""

    def __init__(self, study: Study) -> None:
        self.study, self.config, self.work = study, study.config, study.work
        self.stages = Stages(study)
        self.tasks, self.add = self.stages.tasks, self.stages.add
        self.enrolled = self.stages.corpus.speakers
        self.check = f"{self.work}/check.json"
        self.score_bytes = (
            4
            * len(self.enrolled)
            * sum(len(each.utterances) for each in self.stages.corpus.shards[TEST])
        )
        summary = self._summary()
        self._check()
        self._presentation(summary)

    def _check(self) -> None:
        receipts = [task.output for task in self.tasks.values() if task.job == "features"]
        needs = {
            digest(files, asdict(model)): {"receipts": files, "model": asdict(model)}
            for front_end, degradation, model in self.stages.trainings
            for files in [
                self.stages.features(front_end, degradation, ENROLL).inputs(
                    self.stages.corpus.shards[ENROLL]
                )
            ]
        }
        arguments = {
            "receipts": receipts,
            "needs": [needs[key] for key in sorted(needs)],
            "skip_bad_files": self.config["corpus"]["skip_bad_files"],
            "open_set": self.config["strangers"] != "none",
        }
        utterances = sum(
            len(each.utterances) for shards in self.stages.corpus.shards.values() for each in shards
        )
        self.add(Task("check", self.check, arguments, receipts, held_bytes=utterances * 2000))

    def _scores(self, run: Run, view: str | float) -> list[list[str]]:
        test = None if view == "held" else run.test
        return [
            self.stages.scores(replace(each, weight=1.0), run.enroll, test, view)
            for each in run.system.streams
        ]

    def _confidence(self, run: Run) -> str:
        system = asdict(
            replace(
                run.system,
                name="",
                prior=None,
                prior_fuzziness=None,
                prior_per="utterance",
                prior_from="enrolment",
                calibrated=True,
            )
        )
        scores = self._scores(run, "held")
        arguments = {"system": system, "scores": scores, "enrolled": self.enrolled}
        output = f"{self.work}/calibrations/{digest(system, asdict(run.enroll))}.json"
        return self.add(
            Task(
                "calibrate",
                output,
                arguments,
                _paths(scores),
                held_bytes=len(self.enrolled) * len(scores) * 3e5,
            )
        )

    def _fuzziness_choice(self, run: Run) -> str | None:
        """A fuzzy prior takes the m that suits the fuzzy model of the same stream."""
        if run.system.prior_fuzziness != AUTO:
            return None
        stream = run.system.streams[0]
        common = ("components", "max_iter", "tol", "variance_floor", "seed")
        model = Model(
            "fuzzy", fuzziness=AUTO, **{name: getattr(stream.model, name) for name in common}
        )
        return self.stages.choice_for(stream.front_end, run.enroll, model)

    def _priors(self, run: Run, curve: dict[str, Any]) -> str:
        stream, shards = run.system.streams[0], self.stages.corpus.shards[ENROLL]
        features = self.stages.features(stream.front_end, run.enroll, ENROLL)
        trained, choice = self.stages.trained(stream, run.enroll), self._fuzziness_choice(run)
        budget = (
            None if self.config["priors"]["frames"] == "all" else self.config["priors"]["frames"]
        )
        settings = {"fuzziness": run.system.prior_fuzziness, "choice": choice, "curve": curve}
        arguments = {
            **trained,
            **settings,
            "budget": budget,
            "speakers": self.stages.speaker_files(features),
        }
        output = f"{self.work}/priors/{digest(trained['stream'], asdict(run.enroll), settings)}.npz"
        scores = (budget or self.stages.frames[ENROLL]) * len(self.enrolled)
        return self.add(
            Task(
                *(
                    "priors",
                    output,
                    arguments,
                    _paths(trained["models"], features.inputs(shards), choice),
                ),
                held_bytes=min(scores * 8, 1e9) + len(self.enrolled) * 1e5,
                operations=scores
                * (stream.model.components + curve["shuffles"] * len(curve["sizes"])),
            )
        )

    def _curve(self, whole: bool) -> dict[str, Any]:
        everyone, curve = len(self.enrolled), self.config["curve"]
        sizes = [
            size for size in curve.get("speakers", set_sizes(everyone)) if size < everyone and whole
        ]
        return {
            "sizes": [*sorted(set(sizes)), everyone],
            "shuffles": curve["shuffles"],
            "seed": self.config["seed"],
        }

    def _rule(self, run: Run, calibrate: bool, whole_curve: bool = False) -> dict[str, Any]:
        """What a job needs to turn a run's scores into decisions."""
        system = run.system
        return {
            "system": asdict(replace(system, name="")),
            "enrolled": self.enrolled,
            "confidence": self._confidence(run) if calibrate or system.calibrated else None,
            "priors": self._priors(run, self._curve(whole_curve))
            if system.needs_frame_scores
            else None,
            "known": known_priors(self.study.known_priors, self.enrolled)
            if system.prior == "known"
            else None,
            "choice": self._fuzziness_choice(run),
        }

    def _judging(
        self, job: str, run: Run, rule: dict[str, Any], view: str | float, **settings: Any
    ) -> str:
        scores = self._scores(run, view)
        arguments = {"rule": rule, "scores": scores, "check": self.check, **settings}
        name = digest(
            rule["system"], asdict(run.enroll), asdict(run.test), view, settings, rule["confidence"]
        )
        inputs = _paths(scores, self.check, rule["confidence"], rule["priors"], rule["choice"])
        pieces = 1 if isinstance(view, str) else 5 / view
        return self.add(
            Task(
                *(job, f"{self.work}/{job}/{name}.json", arguments, inputs),
                held_bytes=self.score_bytes * pieces * (len(scores) + 6),
                operations=self.score_bytes * self.config["curve"]["shuffles"],
            )
        )

    def _evaluation(self, run: Run, view: str = "whole", main: bool = False) -> str:
        verification = main and self.study.verification
        exported = main and run.system.name == self.config.get("export")
        return self._judging(
            *("evaluate", run, self._rule(run, verification or exported, whole_curve=main), view),
            curve=self._curve(main),
            false_accept=self.config["false_accept"] if verification else None,
        )

    def _traffic(self, run: Run) -> str:
        run = replace(
            run,
            system=replace(
                run.system, prior=None, prior_fuzziness=None, prior_per="utterance", calibrated=True
            ),
        )
        traffic, fuzziness = self.config["traffic"], self.config.get("fuzziness", AUTO)
        return self._judging(
            *("traffic", run, self._rule(run, calibrate=True), traffic["seconds"]),
            skew=traffic["skew"],
            draws=traffic["draws"],
            fuzziness=DEFAULT_FUZZINESS if fuzziness == AUTO else fuzziness,
            seed=self.config["seed"],
        )

    def _diagnosis(self, reference: Run) -> str:
        streams = [
            {"system": name, "mixtures": mixtures, **self.stages.trained(stream, run.enroll)}
            for (name, mixtures), run in self.study.runs.items()
            for stream in run.system.streams
        ]
        mixtures = [each for each in reference.system.streams if each.model.kind != "supervector"]
        models = self.stages.trained(mixtures[0], reference.enroll)["models"] if mixtures else []
        evaluation = self._evaluation(reference, main=True)
        arguments = {
            "streams": streams,
            "models": models,
            "evaluation": evaluation,
            "enrolled": self.enrolled,
        }
        inputs = _paths([each["models"] for each in streams], evaluation)
        return self.add(
            Task(
                "diagnose", f"{self.work}/diagnosis.json", arguments, inputs, self.score_bytes / 100
            )
        )

    def _choices(self, runs: list[tuple[dict[str, Any], Run]]) -> list[dict[str, Any]]:
        rows = {
            (run.system.name, path): {**point, "system": run.system.name, "file": path}
            for point, run in reversed(runs)
            for each in run.system.streams
            for path in (
                self.stages.choice_for(each.front_end, run.enroll, each.model),
                self._fuzziness_choice(run),
            )
            if path
        }
        return list(rows.values())[::-1]

    def _summary(self) -> str:
        study = self.study
        reference = study.runs[study.reference, self.config["mixtures"][-1]]
        plain = replace(
            reference, system=replace(reference.system, prior=None, prior_fuzziness=None)
        )
        main = [({"mixtures": mixtures}, run) for (_, mixtures), run in study.runs.items()]
        swept = [
            ({"sweep": name, **point}, run)
            for name, sweep in study.sweeps.items()
            for point, run in sweep
        ]

        def listed(runs: list[tuple[dict[str, Any], Run]], task: Any) -> list[dict[str, Any]]:
            return [{**point, "system": run.system.name, "file": task(run)} for point, run in runs]

        lists = {
            "runs": listed(main, lambda run: self._evaluation(run, main=True)),
            "sweeps": listed(swept, self._evaluation),
            "traffic": listed(main, self._traffic) if "traffic" in self.config else [],
            "choices": self._choices(main + swept),
            "room": listed(
                [({"mixtures": self.config["mixtures"][-1]}, plain)],
                lambda run: self._evaluation(run, "quiet"),
            ),
        }
        files = {"check": self.check, "diagnosis": self._diagnosis(reference)}
        arguments = {
            **lists,
            **files,
            "enrolled": self.enrolled,
            "reference": study.reference,
            "seed": self.config["seed"],
            "tables": {name: f"{study.folder}/tables/{name}.csv" for name in study.tables()},
        }
        inputs = _paths([each["file"] for rows in lists.values() for each in rows], *files.values())
        held = self.score_bytes / max(len(self.enrolled), 1) * len(main + swept) * 100
        return self.add(Task("tabulate", f"{self.work}/summary.json", arguments, inputs, held))

    def _presentation(self, summary: str) -> None:
        study, figures = self.study, self.study.figures()
        for name, figure in figures.items():
            condition = self.config["condition"] if "axis" not in figure else "clean"
            label = study.label if condition == "clean" else f"{study.label}, {condition}"
            arguments = {"summary": summary, "label": label, **figure}
            self.add(Task("plot", f"{study.folder}/figures/{name}.png", arguments, [summary]))
        images = {name: f"{study.folder}/figures/{name}.png" for name in figures}
        arguments = {
            "summary": summary,
            "figures": images,
            "config": self.config,
            "label": study.label,
            "synthetic": study.synthetic,
            "code": digest(
                sorted(map(source_digest, {"report", *(task.job for task in self.tasks.values())}))
            ),
        }
        self.add(
            Task("report", f"{study.folder}/report.html", arguments, [summary, *images.values()])
        )
        if "export" in self.config:
            run = study.runs[self.config["export"], self.config["mixtures"][-1]]
            rule = self._rule(run, calibrate=True, whole_curve=True)
            streams = [
                self.stages.trained(each, run.enroll)["models"] for each in run.system.streams
            ]
            choices = [
                self.stages.choice_for(each.front_end, run.enroll, each.model)
                for each in run.system.streams
            ]
            arguments = {
                "name": run.system.name,
                "rule": rule,
                "streams": streams,
                "choices": choices,
                "false_accept": self.config["false_accept"],
            }
            inputs = _paths(streams, choices, rule["confidence"], rule["priors"], rule["choice"])
            self.add(
                Task(
                    "export",
                    f"{study.folder}/model.voxmix",
                    arguments,
                    inputs,
                    len(self.enrolled) * 1e6,
                )
            )

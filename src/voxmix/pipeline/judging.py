"""The tasks that turn a run's scores into calibrations, priors, decisions and a model file."""

from dataclasses import asdict, replace
from typing import Any

from voxmix.corpus.utterance import ENROLL, TEST
from voxmix.evaluation.curves import enough_shuffles, set_sizes
from voxmix.pipeline.stages import Stages
from voxmix.pipeline.study import Run, Study
from voxmix.pipeline.tasks import Task, paths
from voxmix.recognition.decision import known_priors
from voxmix.settings import AUTO, DEFAULT_FUZZINESS, Model, System


class Judging:
    def __init__(self, study: Study, stages: Stages) -> None:
        self.study, self.config, self.work = study, study.config, study.work
        self.stages, self.add, self.enrolled = stages, stages.add, stages.corpus.speakers
        self.check = f"{self.work}/check.json"
        self.shuffles = self.config["curve"].get("shuffles", enough_shuffles(len(self.enrolled)))
        self.score_bytes = 4 * len(self.enrolled) * stages.corpus.count(TEST)

    def evaluation(self, run: Run, view: str = "whole", main: bool = False) -> str:
        """Only the study's main runs get a curve and verification; the rest get one error rate."""
        verification = main and self.study.verification
        exported = main and run.system.name == self.config.get("export")
        rule = self._rule(run, calibrate=verification or exported, whole_curve=main)
        false_accept = self.config["false_accept"] if verification else None
        settings = {"curve": self._curve(main), "false_accept": false_accept}
        return self._over_scores("evaluate", run, rule, view, settings)

    def traffic(self, run: Run) -> str:
        run = replace(run, system=System("", run.system.streams, calibrated=True))
        traffic, fuzziness = self.config["traffic"], self.config.get("fuzziness", AUTO)
        settings = {
            "skew": traffic["skew"],
            "draws": traffic["draws"],
            "fuzziness": DEFAULT_FUZZINESS if fuzziness == AUTO else fuzziness,
            "seed": self.config["seed"],
        }
        rule = self._rule(run, calibrate=True)
        return self._over_scores("traffic", run, rule, traffic["seconds"], settings)

    def export(self, run: Run) -> str:
        rule = self._rule(run, calibrate=True, whole_curve=True)
        streams = [self.stages.trained(each, run.enroll)["models"] for each in run.system.streams]
        arguments = {
            "name": run.system.name,
            "rule": rule,
            "streams": streams,
            "choices": self._model_choices(run),
            "false_accept": self.config["false_accept"],
        }
        inputs = paths(streams, self.choices(run), rule["confidence"], rule["priors"])
        output = f"{self.study.folder}/model.voxmix"
        return self.add(Task("export", output, arguments, inputs, len(self.enrolled) * 1e6))

    def choices(self, run: Run) -> list[str]:
        """The files that say what each `auto` of the run became."""
        return paths(self._model_choices(run), self._prior_choice(run))

    def _model_choices(self, run: Run) -> list[str | None]:
        streams = run.system.streams
        return [self.stages.choice_for(each.front_end, run.enroll, each.model) for each in streams]

    def _prior_choice(self, run: Run) -> str | None:
        """A fuzzy prior takes the m that suits the fuzzy model of the same stream."""
        if run.system.prior_fuzziness != AUTO:
            return None
        stream = run.system.streams[0]
        own = stream.model
        fuzzy = Model("fuzzy", own.components, own.max_iter, own.tol, own.variance_floor)
        return self.stages.choice_for(stream.front_end, run.enroll, replace(fuzzy, fuzziness=AUTO))

    def _scores(self, run: Run, view: str | float) -> list[list[str]]:
        test = None if view == "held" else run.test
        streams = (replace(each, weight=1.0) for each in run.system.streams)
        return [self.stages.scores(each, run.enroll, test, view) for each in streams]

    def _curve(self, whole: bool) -> dict[str, Any]:
        everyone, curve = len(self.enrolled), self.config["curve"]
        wanted = curve.get("speakers", set_sizes(everyone)) if whole else []
        sizes = sorted({min(size, everyone) for size in [*wanted, everyone]})
        return {"sizes": sizes, "shuffles": self.shuffles, "seed": self.config["seed"]}

    def _confidence(self, run: Run) -> str:
        system = asdict(System("", run.system.streams, calibrated=True))
        scores = self._scores(run, "held")
        arguments = {"system": system, "scores": scores, "enrolled": self.enrolled}
        output = f"{self.work}/calibrations/*.json"
        held_bytes = len(self.enrolled) * len(scores) * 3e5
        return self.add(Task("calibrate", output, arguments, paths(scores), held_bytes))

    def _priors(self, run: Run, curve: dict[str, Any]) -> str:
        stream, choice = run.system.streams[0], self._prior_choice(run)
        features = self.stages.features(stream.front_end, run.enroll, ENROLL)
        trained, frames = self.stages.trained(stream, run.enroll), self.config["priors"]["frames"]
        budget = None if frames == "all" else frames
        settings = {"fuzziness": run.system.prior_fuzziness, "choice": choice, "curve": curve}
        speakers = self.stages.speaker_files(features)
        scores = (budget or self.stages.corpus.frames(ENROLL)) * len(self.enrolled)
        task = Task(
            "priors",
            f"{self.work}/priors/*.npz",
            {**trained, **settings, "budget": budget, "speakers": speakers},
            paths(trained["models"], list(features.receipts.values()), choice),
            held_bytes=min(scores * 8, 1e9) + len(self.enrolled) * 1e5,
            operations=scores * (stream.model.components + curve["shuffles"] * len(curve["sizes"])),
        )
        return self.add(task)

    def _rule(self, run: Run, calibrate: bool, whole_curve: bool = False) -> dict[str, Any]:
        """What `Rule.read` needs to turn a run's scores into decisions."""
        system, curve, shares = run.system, self._curve(whole_curve), self.study.known_priors
        return {
            "system": asdict(replace(system, name="")),
            "enrolled": self.enrolled,
            "confidence": self._confidence(run) if calibrate or system.calibrated else None,
            "priors": self._priors(run, curve) if system.needs_frame_scores else None,
            "known": known_priors(shares, self.enrolled) if system.prior == "known" else None,
            "choice": self._prior_choice(run),
        }

    def _over_scores(
        self, job: str, run: Run, rule: dict[str, Any], view: str | float, settings: dict[str, Any]
    ) -> str:
        scores = self._scores(run, view)
        pieces = 1 if isinstance(view, str) else 5 / view
        task = Task(
            job,
            f"{self.work}/{job}/*.json",
            {"rule": rule, "scores": scores, "check": self.check, **settings},
            paths(scores, self.check, rule["confidence"], rule["priors"], rule["choice"]),
            held_bytes=self.score_bytes * pieces * (len(scores) + 6),
            operations=self.score_bytes * self.shuffles,
        )
        return self.add(task)

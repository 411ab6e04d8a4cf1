"""The tasks that turn audio into scores. Asking for a result adds the tasks behind it, once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

from voxmix.corpus.utterance import ENROLL, TEST
from voxmix.features.conditions import Degradation
from voxmix.pipeline.shards import Corpus, Shard, pack
from voxmix.pipeline.study import Study
from voxmix.pipeline.tasks import Task, paths, source_digest
from voxmix.seeds import digest
from voxmix.settings import FrontEnd, Model, Stream

_BATCH_FRAMES = 20_000_000


@dataclass
class Features:
    """One front end over one split under one condition."""

    shard_files: dict[str, str]  # By shard key.
    receipts: dict[str, str]  # The output of the job that computes each shard, by shard key.

    def files(self, shards: list[Shard]) -> list[str]:
        return [self.shard_files[each.key] for each in shards]

    def inputs(self, shards: list[Shard]) -> list[str]:
        return list(dict.fromkeys(self.receipts[each.key] for each in shards))


class Stages:
    def __init__(self, study: Study) -> None:
        self.config, self.work, self.corpus = study.config, study.work, Corpus(study)
        self.tasks: dict[str, Task] = {}
        self.units: set[str] = set()  # Files that jobs keep for reuse, unknown to Snakemake.
        self.enrolment: dict[str, list[Shard]] = defaultdict(list)
        for each in self.corpus.shards[ENROLL]:
            self.enrolment[each.speaker].append(each)
        self.features, self.models = cache(self._features), cache(self._models)
        self.scores, self.choice = cache(self._scores), cache(self._choice)
        self.trainings: set[tuple[FrontEnd, Degradation, Model]] = set()

    def add(self, task: Task) -> str:
        """A * in the output's name becomes the task's digest.

        A changed task then has a missing output, even if Snakemake's records have been deleted.
        """
        task.output = task.output.replace("*", task.digest)
        self.tasks[task.output] = task
        return task.output

    def speaker_files(self, features: Features) -> list[list[str]]:
        return [features.files(own) for own in self.enrolment.values()]

    def _batches(self, side: str) -> Iterator[list[Shard]]:
        return pack(
            self.corpus.shards[side],
            (lambda each: len(each.utterances), self.config["batch"]["utterances"]),
            (lambda each: each.frames, _BATCH_FRAMES),
        )

    def _features(self, front_end: FrontEnd, degradation: Degradation, side: str) -> Features:
        voices = self.corpus.babble() if degradation.noise == "babble" else []
        settings = {
            "front_end": asdict(front_end),
            "degradation": asdict(degradation),
            "channel": self.config["corpus"]["channel"],
            "seed": self.config["seed"] if degradation.noise or degradation.telephone else 0,
            "voices": [each.utterances[0] for each in voices],
        }
        folder = f"{self.work}/features/{side}-{digest(settings)}"
        version = digest(source_digest("features"), [each.key for each in voices])
        features = Features({}, {})
        bytes_a_frame = 8 * (front_end.values + front_end.sample_rate / 100)
        for batch in self._batches(side):
            files = {each.key: f"{folder}/{digest(each.key, version)}.npy" for each in batch}
            task = Task(
                "features",
                f"{folder}/*.json",
                {**settings, "shards": {files[each.key]: each.utterances for each in batch}},
                held_bytes=max(each.frames for each in batch) * bytes_a_frame,
                operations=sum(each.frames for each in batch) * 1000,
            )
            features.shard_files |= files
            features.receipts |= dict.fromkeys(files, self.add(task))
            self.units.update(files.values())
        return features

    def _models(
        self, front_end: FrontEnd, degradation: Degradation, model: Model, held_out: bool
    ) -> list[str]:
        features = self.features(front_end, degradation, ENROLL)
        self.trainings.add((front_end, degradation, model))
        choice = self.choice_for(front_end, degradation, model)
        settings = {"model": asdict(model), "choice": choice, "held_out": held_out}
        identity = digest(asdict(model), held_out, asdict(front_end), asdict(degradation))
        folder = f"{self.work}/models/{model.kind}{model.components}-{identity}"
        most = len(self.enrolment) if model.pooled else self.config["batch"]["speakers"]
        outputs = []
        for names in pack(self.enrolment, (lambda _: 1, most)):
            speakers = [features.files(self.enrolment[name]) for name in names]
            kept = [
                f"{folder}/{digest(files, source_digest('train'))}.speaker" for files in speakers
            ]
            self.units.update(kept)
            frames = [sum(each.frames for each in self.enrolment[name]) for name in names]
            shards = [each for name in names for each in self.enrolment[name]]
            scatter = (
                (model.components * front_end.values) ** 2 * 16 * (model.kind == "supervector")
            )
            task = Task(
                "train",
                f"{folder}/*.npz",
                {**settings, "speakers": speakers, "kept": kept},
                paths(features.inputs(shards), choice),
                held_bytes=max(frames) * front_end.values * 16
                + scatter
                + model.pooled * model.components * 1e6,
                operations=sum(frames) * model.components * (3 if model.pooled else model.max_iter),
            )
            outputs.append(self.add(task))
        return outputs

    def choice_for(self, front_end: FrontEnd, degradation: Degradation, model: Model) -> str | None:
        """A sweep over seeds shares one choice, made at the study's seed."""
        if not model.undecided:
            return None
        return self.choice(front_end, degradation, replace(model, seed=self.config["seed"]))

    def _choice(self, front_end: FrontEnd, degradation: Degradation, model: Model) -> str:
        values = self.config["candidates"][model.undecided]
        scores = [
            self.scores(Stream(front_end, model.decide(each)), degradation, None, "held")
            for each in values
        ]
        arguments = {
            "setting": model.undecided,
            "values": values,
            "scores": scores,
            "enrolled": self.corpus.speakers,
        }
        output = f"{self.work}/choices/*.json"
        inputs = paths(scores)
        return self.add(
            Task("choose", output, arguments, inputs, held_bytes=len(self.enrolment) * 1e5)
        )

    def trained(
        self, stream: Stream, degradation: Degradation, held_out: bool = False
    ) -> dict[str, Any]:
        """How a job finds a stream's models."""
        models = self.models(stream.front_end, degradation, stream.model, held_out)
        return {"stream": asdict(replace(stream, weight=1.0)), "models": models}

    def _scores(
        self, stream: Stream, enroll: Degradation, test: Degradation | None, view: str | float
    ) -> list[str]:
        """A view is the "whole" tests, their "quiet" frames, seconds a piece, or "held" speech."""
        settings = {**self.trained(stream, enroll, held_out=view == "held"), "view": view}
        identity = digest(settings["stream"], asdict(enroll), test and asdict(test))
        folder = f"{self.work}/scores/{view}-{identity}"
        if test is None:
            features = self.features(stream.front_end, enroll, ENROLL)
            groups = [list(self.enrolment.values())]
        else:
            features = self.features(stream.front_end, test, TEST)
            groups = [[[each] for each in batch] for batch in self._batches(TEST)]
        outputs, speakers = [], len(self.enrolment)
        for batch in groups:
            shards = [each for group in batch for each in group]
            frames = [sum(each.frames for each in group) for group in batch]
            parameters = stream.model.components * stream.front_end.values
            task = Task(
                "score",
                f"{folder}/*.npz",
                {**settings, "groups": [features.files(each) for each in batch]},
                settings["models"] + features.inputs(shards),
                held_bytes=max(frames) * stream.front_end.values * 12
                + speakers * (parameters * 100 + 1e5),
                operations=sum(frames) * speakers * stream.model.components / 4,
            )
            outputs.append(self.add(task))
        return outputs

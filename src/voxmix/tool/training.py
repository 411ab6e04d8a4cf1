"""Training a whole system in one process, by the steps that the workflow runs as jobs."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from voxmix import priors
from voxmix.errors import InputError, listing
from voxmix.features.speech import Speech, strided
from voxmix.files import Arrays
from voxmix.recognition.decision import Confidence
from voxmix.recognition.enrolment import train_together
from voxmix.recognition.holdout import hold_out, trials
from voxmix.recognition.scoring import collect, frame_scorer, scorer
from voxmix.seeds import random_stream
from voxmix.settings import Stream, System, enrolment_shortfalls
from voxmix.tool.modelfile import Enrolment, Trained

Speakers = Sequence[Sequence[Speech]]
_THREADS = 8


def in_parallel(work: Sequence[Callable[[], Any]], label: str, progress: bool) -> Iterator[Any]:
    """Results in order. Threads suffice, since decoders and kernels release the interpreter."""
    pool = ThreadPoolExecutor(min(_THREADS, os.cpu_count() or 1))
    try:
        results: Iterable[Any] = pool.map(lambda each: each(), work)
        yield from tqdm(
            results, label, len(work), leave=False, delay=1, disable=None if progress else True
        )
    finally:
        pool.shutdown(cancel_futures=True)


def train_system(
    system: System, enrolment: Enrolment, false_accept: float, progress: bool
) -> Trained:
    names = sorted(enrolment)
    by_stream = [
        (stream, [[each[index] for each in enrolment[name]] for name in names])
        for index, stream in enumerate(system.streams)
    ]
    for stream, speakers in by_stream:
        frames: Mapping[str, int] = dict(zip(names, map(_frame_count, speakers), strict=True))
        if problems := enrolment_shortfalls(stream.model, frames):
            raise InputError(listing("There is too little speech to enrol:", problems))
    work = [partial(step, *each) for each in by_stream for step in (_train, _rehearse)]
    with threadpool_limits(1):  # As in the workflow, whose rounding then is the same.
        results = list(in_parallel(work, "Training", progress))
        arrays, rehearsals = results[::2], results[1::2]
        _, speech, truth = rehearsals[0]
        held = collect([scores for scores, _, _ in rehearsals], speech)
        confidence = Confidence.fit(system, held, truth)
    estimated = _priors(system, arrays[0], by_stream[0][1]) if system.needs_frame_scores else None
    return Trained(system, names, arrays, confidence, estimated, false_accept)


def _frame_count(recordings: Sequence[Speech]) -> int:
    return sum(len(each.frames) for each in recordings)


def _train(stream: Stream, speakers: Speakers) -> Arrays:
    utterances = [[each.frames for each in own] for own in speakers]
    return train_together(stream.model, lambda: utterances, len(speakers))


def _rehearse(stream: Stream, speakers: Speakers) -> tuple[np.ndarray, list[Speech], np.ndarray]:
    """Scores of held-out trials under models that never saw them; the trials; their speakers."""
    kept, held = zip(*map(hold_out, speakers), strict=True)
    tests = [trials(own, len(speakers), stream.front_end) for own in held]
    speech = [each for own in tests for each in own]
    scores = scorer(stream, _train(stream, kept))([each.frames for each in speech])
    return scores, speech, np.repeat(np.arange(len(tests)), [len(own) for own in tests])


def _priors(system: System, arrays: Arrays, speakers: Speakers) -> list[float]:
    model = system.streams[0].model
    bank = frame_scorer(model, arrays)
    stride = priors.frame_stride(sum(map(_frame_count, speakers)))
    blocks = [priors.as_block(bank.score(strided(own, stride))) for own in speakers]
    everyone, rng = np.arange(len(speakers)), random_stream(model.seed, "priors")
    return priors.estimate(lambda: blocks, everyone, system.prior_fuzziness, rng).tolist()

"""Save one system as a model file for `voxmix identify` and `voxmix verify`."""

from dataclasses import asdict, replace
from typing import Any

from voxmix.files import read_arrays
from voxmix.pipeline.rules import Rule
from voxmix.pipeline.store import read_model
from voxmix.recognition.enrolment import join
from voxmix.tool.modelfile import Trained, write_model


def run(
    output: str,
    name: str,
    rule: dict[str, Any],
    streams: list[list[str]],
    choices: list[str | None],
    false_accept: float,
) -> None:
    settings = Rule.read(rule)
    decided = tuple(
        replace(stream, model=read_model(asdict(stream.model), choice))
        for stream, choice in zip(settings.system.streams, choices, strict=True)
    )
    system = replace(
        settings.system, name=name, streams=decided, prior_fuzziness=settings.fuzziness
    )
    arrays = [join([read_arrays(path) for path in paths]) for paths in streams]
    priors = settings.fixed_priors()
    assert settings.confidence
    shares = None if priors is None else priors.tolist()
    write_model(
        output,
        Trained(system, settings.enrolled, arrays, settings.confidence, shares, false_accept),
        None,
    )
    print(f"Saved {name} with {len(settings.enrolled)} speakers.")

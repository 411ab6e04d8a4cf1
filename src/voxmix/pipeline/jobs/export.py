"""Save one system as a model file for `voxmix identify` and `voxmix verify`."""

from dataclasses import asdict, replace
from typing import Any

from voxmix.pipeline.rules import Rule
from voxmix.pipeline.store import read_models, read_settings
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
        replace(stream, model=read_settings(asdict(stream.model), choice))
        for stream, choice in zip(settings.system.streams, choices, strict=True)
    )
    system = replace(
        settings.system, name=name, streams=decided, prior_fuzziness=settings.fuzziness
    )
    arrays = [read_models(paths) for paths in streams]
    priors = settings.fixed_priors()
    assert settings.confidence
    shares = None if priors is None else priors.tolist()
    write_model(
        output,
        Trained(system, settings.enrolled, arrays, settings.confidence, shares, false_accept),
        None,
    )
    print(f"Saved {name} with {len(settings.enrolled)} speakers.")

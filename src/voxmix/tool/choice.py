"""The system that `enroll` is asked for: a built-in one, or one from a study's file."""

import re
from dataclasses import replace

import yaml

from voxmix import systems
from voxmix.errors import InputError
from voxmix.files import user_path
from voxmix.recognition.system import System
from voxmix.tool.modelfile import check_storable

_STUDY = re.compile(r"(.+\.(?:ya?ml|json))(?::(.+))?", re.IGNORECASE)


def named_system(name: str, mixtures: int | None) -> System:
    """`study.yaml:NAME`, or `study.yaml` for its `export` or its only system."""
    if not (match := _STUDY.fullmatch(name)):
        return systems.build(name, systems.Layer({"components": mixtures or 32}))
    try:
        return _from_study(user_path(match[1]), match[2], mixtures)
    except InputError as error:
        raise InputError(f"{match[1]}: {error}") from None


def _from_study(path: str, name: str | None, mixtures: int | None) -> System:
    from voxmix.pipeline.config import read_yaml, refuse_repeats, resolve  # Slow, and seldom used.
    from voxmix.pipeline.study import shared_settings

    try:
        refuse_repeats([path])
        config = resolve({**read_yaml(path)})
    except (OSError, TypeError, yaml.YAMLError) as error:
        raise InputError(f"it cannot be read as a study ({error}). Check the file.") from None
    shared = shared_settings(config)
    shared.settings |= {"components": mixtures or config["mixtures"][-1], "seed": config["seed"]}
    if "encoder" in config:
        shared.settings["features.encoder"] = user_path(config["encoder"])
    built = [systems.build(each, shared) for each in config["systems"]]
    wanted = name or config.get("export")
    chosen = [each for each in built if not wanted or each.name.lower() == wanted.lower()]
    if len(chosen) != 1:
        names = ", ".join(each.name for each in built)
        raise InputError(f"name one of its systems, {names}, after a colon.")
    [system] = chosen
    check_storable(system)
    if system.rule.needs_known_priors or any(part.undecided for part in system.parts):
        raise InputError("auto and known priors need the study itself. Run it with export.")
    return replace(system, rule=system.rule.for_one_recording())

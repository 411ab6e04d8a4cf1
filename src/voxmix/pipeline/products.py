"""The tables and figures that a study makes."""

from typing import Any, NamedTuple

from voxmix.pipeline.runs import Run
from voxmix.pipeline.study import Study

_SIZED_FIGURES = {
    "error_rates": "error_rate",
    "det": "det",
    "open_set_curve": "open_set_curve",
    "reliability": "reliability",
}


class Figure(NamedTuple):
    table: str
    rows: dict[str, Any]  # The values that its rows of the table have.
    axis: str | None = None  # For a sweep.


def identification_tables(study: Study) -> list[str]:
    """Those that the rule `aggregate` writes."""
    has_probabilities = any(map(study.is_calibrated, study.main.values()))
    has_strangers = study.config["strangers"] != "none"
    optional = {
        "scores": has_probabilities,
        "reliability": has_probabilities,
        "open_set": has_strangers,
        "open_set_curve": has_strangers,
        "breakdown": study.config["breakdown"],
    }
    always = ["systems", "error_rates", "decisions", "priors", "rules", "room"]
    return always + [name for name, wanted in optional.items() if wanted]


def tables(study: Study) -> list[str]:
    optional = {
        "skipped": study.config["corpus"]["skip_bad_files"],
        "sweeps": study.sweeps,
        "choices": any(map(study.choices, study.every_run())),
        "verification": study.verification,
        "trials": study.verification,
        "det": study.verification,
        "traffic": study.traffic,
    }
    always = [*identification_tables(study), "utterances", "training", "confusions"]
    return always + [name for name, wanted in optional.items() if wanted]


def figures(study: Study) -> dict[str, Figure]:
    made = {
        f"{stem}_{mixtures}": Figure(table, {"mixtures": mixtures})
        for table, stem in _SIZED_FIGURES.items()
        if table in tables(study)
        for mixtures in study.config["mixtures"]
    }
    for sweep in study.config["sweeps"]:
        axis = next((name for name in sweep["vary"] if name != "seed"), "mixtures")
        made[f"sweep_{sweep['name']}"] = Figure("sweeps", {"sweep": sweep["name"]}, axis)
    return made


def description(run: Run) -> dict[str, str]:
    """A system's real size and its parts, as tables and captions give them."""

    def listed(parts: list[Any]) -> str:
        return " + ".join(dict.fromkeys(str(part) for part in parts if part))

    streams = run.system.streams
    return {
        "components": listed([each.model.size for each in streams]),
        "front_end": listed([each.front_end.describe() for each in streams]),
        "model": listed([each.model.describe() for each in streams]),
        "kinds": listed([each.model.kind for each in streams]),
        "rule": run.system.rule.describe(),
    }


def caption(run: Run) -> str:
    """The description on one line."""
    parts = description(run)
    size = f"{parts['components']} components; " if parts["components"] else ""
    text = f"{run.system.name}: {parts['model']}; {size}{parts['front_end']}; {parts['rule']}"
    return " ".join(text.split())

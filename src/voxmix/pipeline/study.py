"""What a configuration asks for: its runs, tables and figures. No corpus is needed to know."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from voxmix import systems
from voxmix.corpus.manifest import read_priors
from voxmix.errors import InputError
from voxmix.features.conditions import Degradation
from voxmix.pipeline.config import Config
from voxmix.seeds import digest
from voxmix.settings import System

_CALL = {"telephone": True}
CONDITIONS: dict[str, dict[str, dict[str, Any]]] = {
    "clean": {},
    "telephone": {"enroll": _CALL, "test": _CALL},
    "telephone-test": {"test": _CALL},
    "white": {"test": {"noise": "white"}},
    "babble": {"test": {"noise": "babble"}},
}
OPEN_CORPORA = {
    "librispeech": {
        "url": "https://www.openslr.org/resources/31/train-clean-5.tar.gz",
        "checksum": "md5:5df7d4e78065366204ca6845bb08f490",
    },
    "speechocean762": {
        "url": "https://www.openslr.org/resources/101/speechocean762.tar.gz",
        "checksum": "sha256:876c34b828c2ebcc35ba2ff1ba5947d50e6b0162fc4a4af91db0942422b3bdd5",
    },
}
_LABELS = {
    "demo": "Demo",
    "yoho": "YOHO",
    "librispeech": "LibriSpeech",
    "speechocean762": "speechocean762",
}


@dataclass(frozen=True)
class Run:
    """One system at one size under one condition."""

    system: System
    enroll: Degradation
    test: Degradation


class Study:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.folder = f"results/{config['name']}"
        self.work = f"{self.folder}/work"
        corpus = config["corpus"]
        self.download = (
            None if "path" in corpus else corpus.get("download", OPEN_CORPORA.get(corpus["layout"]))
        )
        self.source = self._source()
        self.runs = {
            (run.system.name, mixtures): run
            for mixtures in config["mixtures"]
            for run in self._runs(config["systems"], {"mixtures": mixtures})
        }
        self.sweeps = {sweep["name"]: list(self._sweep(sweep)) for sweep in config["sweeps"]}
        names = [name for name, _ in self.runs]
        self.reference = "ML" if "ML" in names else names[0]
        self.verification = config["verification"] or config["strangers"] != "none"
        self.known_priors = self._known_priors()
        if len(self.sweeps) < len(config["sweeps"]):
            raise InputError("sweeps: two have the same name. Rename one.")
        if config.get("export", names[0]) not in names:
            raise InputError(f"export: {config['export']!r} is not one of the study's systems.")

    def _source(self) -> str:
        corpus = self.config["corpus"]
        if corpus["layout"] == "demo" and "path" in corpus:
            raise InputError(
                "corpus.path is set, but corpus.layout is demo. Name your corpus's layout."
            )
        if corpus["layout"] == "demo":
            return f"{self.work}/demo"
        if self.download:
            return f"resources/{corpus['layout']}-{digest(self.download['checksum'].lower())[:8]}"
        if "path" not in corpus:
            raise InputError(
                f"corpus.path is missing. Say where your {corpus['layout']} corpus is."
            )
        return str(Path(corpus["path"].replace("\\", "/")).expanduser())

    def _runs(self, entries: list[Any], point: Mapping[str, Any]) -> list[Run]:
        settings = self.config | dict(point) | {"components": point["mixtures"]}
        if "normalize" in point:
            settings["features"] = settings["features"] | {"normalize": point["normalize"]}
        built = [systems.build(systems.define(entry), settings) for entry in entries]
        if len({system.name for system in built}) < len(built):
            raise InputError("systems: two have the same name. Rename or remove one.")
        return [Run(system, *self._condition(settings["condition"], point)) for system in built]

    def _condition(self, name: str, point: Mapping[str, Any]) -> list[Degradation]:
        known = CONDITIONS | self.config["conditions"]
        if name not in known:
            raise InputError(f"condition: {name!r} is not one of {', '.join(known)}.")
        sides = [Degradation(**known[name].get(side, {})) for side in ("enroll", "test")]
        if "snr_db" in point:
            if not any(side.noise for side in sides):
                raise InputError(
                    f"snr_db is swept, but the condition {name} has no noise. Try white."
                )
            sides = [
                replace(side, snr_db=point["snr_db"]) if side.noise else side for side in sides
            ]
        return [sides[0], replace(sides[1], seconds=point.get("test_seconds", sides[1].seconds))]

    def _sweep(self, sweep: Mapping[str, Any]) -> Iterator[tuple[dict[str, Any], Run]]:
        grid = {**sweep["vary"], "mixtures": sweep["vary"].get("mixtures", self.config["mixtures"])}
        for values in product(*grid.values()):
            point = dict(zip(grid, values, strict=True))
            for run in self._runs(sweep.get("systems", self.config["systems"]), point):
                yield point, run

    def every_run(self) -> list[Run]:
        return [*self.runs.values(), *(run for sweep in self.sweeps.values() for _, run in sweep)]

    def _known_priors(self) -> dict[str, float]:
        if not any(run.system.prior == "known" for run in self.every_run()):
            return {}
        if "known" not in self.config["priors"]:
            raise InputError("A system has prior: known, so priors.known must name their table.")
        return read_priors(Path(self.config["priors"]["known"]).expanduser())

    @property
    def synthetic(self) -> bool:
        return self.config["corpus"]["layout"] == "demo" or self.config["corpus"]["synthetic"]

    @property
    def label(self) -> str:
        """The corpus as figures name it."""
        corpus, path = self.config["corpus"], Path(self.source).absolute()
        by_path = path.parent.name if path.stem.lower() == "manifest" else path.stem
        name = corpus.get("label", _LABELS.get(corpus["layout"], by_path))
        return f"{name} (synthetic speech)" if self.synthetic else name

    @property
    def calibrates(self) -> bool:
        return self.verification or any(run.system.calibrated for run in self.runs.values())

    def tables(self) -> list[str]:
        optional = {
            "skipped": self.config["corpus"]["skip_bad_files"],
            "sweeps": self.sweeps,
            "choices": any(run.system.undecided for run in self.every_run()),
            "scores": self.calibrates or "export" in self.config,
            "reliability": self.calibrates,
            "verification": self.verification,
            "det": self.verification,
            "open_set": self.config["strangers"] != "none",
            "open_set_curve": self.config["strangers"] != "none",
            "traffic": "traffic" in self.config,
        }
        always = [
            "error_rates",
            "decisions",
            "priors",
            "systems",
            "rules",
            "training",
            "confusions",
            "room",
        ]
        return always + [name for name, wanted in optional.items() if wanted]

    def figures(self) -> dict[str, dict[str, Any]]:
        """Each figure's name, with the table it draws and the rows it takes from there."""
        tables = self.tables()
        drawn = [name for name in ("det", "open_set_curve", "reliability") if name in tables]
        figures: dict[str, dict[str, Any]] = {
            f"{stem}_{mixtures}": {"table": table, "rows": {"mixtures": mixtures}}
            for stem, table in [("error_rate", "error_rates"), *zip(drawn, drawn, strict=True)]
            for mixtures in self.config["mixtures"]
        }
        for sweep in self.config["sweeps"]:
            axis = next((name for name in sweep["vary"] if name != "seed"), "mixtures")
            figures[f"sweep_{sweep['name']}"] = {
                "table": "sweeps",
                "rows": {"sweep": sweep["name"]},
                "axis": axis,
            }
        return figures

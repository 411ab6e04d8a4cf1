"""How training went, and which speakers are confused."""

from typing import Any

from voxmix.evaluation.confusions import most_confused, with_divergences
from voxmix.files import atomic, join, read_arrays, write_csv
from voxmix.pipeline.store import read_models
from voxmix.reporting.columns import COLUMNS
from voxmix.settings import from_dict
from voxmix.speaker_models import MODELS

Row = dict[str, Any]


def run(streams: list[Row], decisions: list[str], training: str, confusions: str) -> None:
    """Each of `streams` has a system's `model` and `files`. `decisions` are the reference's."""
    rows = []
    for stream in streams:
        model = from_dict(MODELS, stream["model"])
        if summary := model.training_summary(read_models(stream["files"], None)[1]):
            rows.append({**stream, "model": model.kind, **summary})
    columns = [f"column/{name}" for name in ("speaker", "decided", "known")]
    decided = join([read_arrays(path, *columns) for path in decisions])
    confused = most_confused(*decided.values())
    for stream in (each for each in streams if each["is_reference"] and confused):
        names, arrays = read_models(stream["first_fold"], None)
        if densities := from_dict(MODELS, stream["model"]).densities(arrays):
            confused = with_divergences(confused, dict(zip(names, densities, strict=True)))
            break
    for name, path, table in (("training", training, rows), ("confusions", confusions, confused)):
        with atomic(path, "w") as file:
            write_csv(file, COLUMNS[name], table)
    print(f"Listed {len(confused)} pairs of speakers.")

"""The study on one self-contained page."""

import json
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from voxmix.reporting import verdicts
from voxmix.reporting.columns import COLUMNS

_HEADINGS = {
    "mixtures": "Components",
    "ci_low": "95% from",
    "ci_high": "to",
    "difference_low": "95% from",
    "difference_high": "to",
    "p_value": "p",
    "p_holm": "p (Holm)",
    "min_dcf": "minDCF",
    "act_dcf": "Actual DCF",
    "min_cllr": "minCllr",
    "eer_low": "EER, 95% from",
    "eer_high": "to",
    "eer_percent": "EER %",
    "snr_db": "SNR (dB)",
    "alpha": "α",
    "divergence": "α-divergence",
}
_SETTINGS = (
    "alpha",
    "fuzziness",
    "snr_db",
    "test_seconds",
    "value",
    "median_iterations",
    "target_prior",
)
_SMALL = (
    "p_value",
    "p_holm",
    "act_dcf",
    "cllr",
    "min_cllr",
    "prior",
    "threshold",
    "min_dcf",
    "largest_constant_error",
)


def _heading(column: str) -> str:
    return _HEADINGS.get(column) or column.replace("_percent", " %").replace("_", " ").capitalize()


def _cell(value: Any, column: str) -> str:
    if isinstance(value, bool):
        return "yes" * value
    if isinstance(value, float):
        return format(value, "g" if column in _SETTINGS else ".3g" if column in _SMALL else ".2f")
    return "" if value is None else str(value)


def render(tables: dict[str, Any], images: dict[str, bytes], provenance: dict[str, Any]) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(heading=_heading, cell=_cell)
    template = environment.from_string(
        Path(__file__).with_suffix(".html.jinja").read_text(encoding="utf-8")
    )
    return template.render(
        tables=tables,
        columns=COLUMNS,
        corpus=provenance["corpus"],
        label=provenance["label"],
        settings=provenance["settings"],
        synthetic=provenance["corpus"]["synthetic"],
        provenance=json.dumps(provenance, indent=2, ensure_ascii=False),
        images={name: b64encode(image).decode() for name, image in images.items()},
        verdicts=verdicts,
    )

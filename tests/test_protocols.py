"""Folds, breakdowns, styles, and studies side by side."""

import matplotlib.image
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from studies import run

import voxmix
from voxmix.cli import main
from voxmix.reporting import plots


@pytest.fixture(scope="module")
def studies(tmp_path_factory, voices):
    """All four sessions in turn, and the second alone."""
    folder = tmp_path_factory.mktemp("folds")
    paths = sorted(voices.glob("enroll/*/*/*"))
    rows = pd.DataFrame(
        [(path, *path.parts[-3:-1]) for path in paths], columns=["path", "speaker", "session"]
    )
    rows["Gender"] = np.where(rows.speaker < "103", "=f", "007")
    rows["split"] = np.where(rows.session == "2", "test", "enroll")
    rows.to_csv(folder / "m.csv", index=False)
    (folder / "narrow.mplstyle").write_text("figure.figsize: 3, 2\nsavefig.dpi: 100\n")
    corpus = {"layout": "manifest", "path": "m.csv", "synthetic": True}
    settings = {"folds": "sessions", "breakdown": ["gender", "seconds"], "style": "narrow.mplstyle"}
    return run(folder, corpus, name="folds", verification=True, **settings), run(
        folder, corpus, name="second", systems=["ALPHA", "ML"]
    )


def test_each_session_tests_once_from_the_same_features(studies):
    folds, second = studies
    assert (folds.total(r"Features of (\d+)"), folds.rules["train"]) == (48, 8)
    decisions, recorded = folds.table("decisions"), folds.table("utterances")
    assert decisions.utterance.tolist() == recorded.utterance.tolist()
    assert recorded.fold.astype(str).tolist() == recorded.session.tolist()
    summary = folds.table("systems").iloc[0]
    assert (summary.trials, summary.error_percent) == (
        48,
        pytest.approx(100 * np.mean(decisions.speaker != decisions.decided)),
    )
    alone = voxmix.load_scores(second.results, "ML")
    assert voxmix.load_scores(folds.results, "ML").loc[alone.index].equals(alone)
    assert folds.table("trials").target.value_counts().to_dict() == {0: 240, 1: 48}


def test_a_breakdown_follows_from_the_decisions(studies):
    decisions, breakdown = studies[0].table("decisions"), studies[0].table("breakdown")
    wrong = (decisions.speaker != decisions.decided).groupby(decisions.speaker < "103").mean()
    assert breakdown[["column", "value", "trials"]].to_numpy().tolist() == [
        ["gender", "007", 32],
        ["gender", "'=f", 16],
        ["seconds", "2 to 4", 48],
    ]
    assert breakdown.error_percent[:2].tolist() == pytest.approx((100 * wrong).tolist())


def test_a_style_shapes_the_figures(studies):
    shapes = [
        matplotlib.image.imread(each.results / "figures/error_rate_4.png").shape for each in studies
    ]
    assert shapes == [(200, 300, 4), (740, 1040, 4)]


def test_compare_puts_studies_side_by_side(studies, tmp_path):
    folders = [str(each.results) for each in studies]
    result = CliRunner().invoke(main, ["compare", *folders, "--output", str(tmp_path)])
    table = pd.read_csv(tmp_path / "comparison.csv")
    assert table.study.tolist() == ["folds", "second", "second"]
    assert table.error_percent.tolist() == [
        error for each in studies for error in each.table("systems").error_percent
    ]
    assert table.eer_percent[0] == studies[0].table("verification").eer_percent[0]
    assert "(synthetic speech)" in result.output
    assert (tmp_path / "comparison.pdf").read_bytes().startswith(b"%PDF")
    missing = CliRunner().invoke(main, ["compare", "gone", "--output", str(tmp_path)])
    assert (missing.exit_code, "gone is not a finished study" in missing.output) == (2, True)


def test_a_system_looks_the_same_whoever_stands_beside_it():
    def looks(*systems):
        rows = pd.DataFrame({"system": systems, "line": systems, "speakers": 2, "error_percent": 1})
        lines = plots.error_rates(rows, "").axes[0].lines
        return {
            name: (line.get_color(), line.get_marker())
            for name, line in zip(systems, lines, strict=True)
        }

    first, second = looks("ML", "mine", "UBM"), looks("UBM", "other", "mine")
    assert (first["mine"], first["UBM"]) == (second["mine"], second["UBM"])
    assert len({*first.values(), *second.values()}) == 4


def test_no_marker_sits_on_the_det_axes():
    rates = {
        "false_accept_percent": [100, 40, 5, 1, 0.01, 0],
        "miss_percent": [0, 0.1, 1, 5, 20, 100],
    }
    [line] = plots.det(pd.DataFrame(rates).assign(system="ML", line="ML"), "").axes[0].lines
    assert line.get_markevery() == [2, 3]

import pytest
import yaml

from voxmix import InputError
from voxmix.pipeline.config import refuse_repeats, resolve
from voxmix.pipeline.home import HOME
from voxmix.pipeline.study import Study
from voxmix.pipeline.tasks import sources

LEAST = {"name": "x", "corpus": {"layout": "folders", "path": "audio"}}


@pytest.mark.parametrize(
    "path", sorted((HOME / "config").glob("*.yaml")), ids=lambda path: path.name
)
def test_every_shipped_study_is_valid(path):
    config = yaml.safe_load(path.read_text(encoding="utf-8"))
    if path.stem == "yoho":
        config["corpus"]["path"] = "yoho"
    assert Study(resolve(config)).runs


def test_the_demo_is_the_default_and_does_not_leak():
    assert Study(resolve({"mixtures": [8]})).label == "Demo (synthetic speech)"
    assert Study(resolve(LEAST)).label == "audio"
    with pytest.raises(InputError, match="'name' is a required"):
        resolve({"corpus": LEAST["corpus"]})


def test_a_repeated_key_is_refused(tmp_path):
    (study := tmp_path / "s.yaml").write_text("systems: [{name: A}, {name: B}]\nname: x")
    refuse_repeats([study, *(HOME / "config").glob("*.yaml")])
    study.write_text("systems: [{name: A, tol: 1, tol: 2}]")
    with pytest.raises(InputError, match=r"s\.yaml sets tol twice"):
        refuse_repeats([study])


def test_typed_forms_mean_the_same():
    typed = {
        "mixtures": "16",
        "tol": "1e-3",
        "verification": "True",
        "alpha": "Auto",
        "features": None,
    }
    clean = {"mixtures": [16], "tol": 0.001, "verification": True, "alpha": "auto"}
    assert resolve(LEAST | typed | {"corpus": {"layout": "Folders", "path": "audio"}}) == resolve(
        LEAST | clean
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mixture": [4]}, "mixture is not a setting. Did you mean mixtures?"),
        ({"features": {"filter": 3}}, "features.filter is not a setting"),
        ({"mixtures": [0]}, "mixtures.0: 0 is less than"),
        ({"name": "../x"}, "name: "),
        ({"alpha": 1}, "alpha: .*under 1"),
        ({"tol": float("nan")}, "tol: "),
        ({"fuzziness": 1}, "fuzziness: "),
        ({"systems": ["MLE"]}, "systems: 'MLE' is not one of"),
        ({"systems": ["ML", "ml"]}, "same name"),
        ({"systems": [{"name": "a", "modell": "gmm"}]}, "systems.0.modell"),
        ({"systems": [{"name": "a", "like": "FUSED", "prior": "fuzzy"}]}, "prior_from: traffic"),
        ({"systems": [{"name": "a", "prior": "known"}]}, "priors.known"),
        ({"condition": "radio"}, "condition: 'radio'"),
        ({"sweeps": [{"name": "a", "vary": {"snr_db": [0]}}]}, "has no noise"),
        ({"features": {"high_hz": 5000}}, "half the sample_rate"),
        ({"corpus": {"layout": "yoho"}}, "corpus.path is missing"),
        ({"corpus": {"layout": "yoho", "speakers": [7]}}, "corpus.speakers.0.*quotes"),
        ({"export": "FUSED"}, "export: "),
    ],
)
def test_mistakes_name_the_key(settings, message):
    with pytest.raises(InputError, match=message):
        Study(resolve(LEAST | settings))


def test_a_stage_depends_on_what_it_imports():
    names = {
        job: {path.name for path in sources(job)} for job in ("features", "train", "plot", "report")
    }
    assert {"htk.py", "simd.py", "audio.py"} <= names["features"]
    assert "training.py" in names["train"] - names["features"]
    assert "plots.py" in names["plot"] - names["train"]
    assert "page.html.jinja" in names["report"]

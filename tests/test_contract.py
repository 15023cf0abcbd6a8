"""What every method must do, and what every release must still open."""

import html
import json
import pickle
import re

import numpy as np
import pytest
from method_cases import CASES, SAVED, known_models, prediction, write_study

import swaylab
from swaylab.mechanics.springs import SPRINGS
from swaylab.mechanics.structures import STRUCTURES
from swaylab.methods import METHODS

SAVED_MODELS = sorted(path.stem for path in SAVED.glob("*.sway"))
PAPERS = {"deep-lstm", "sa-phy-gru"}


def test_every_method_has_a_case():
    assert {method for method, _, _ in CASES.values()} == set(METHODS)


@pytest.mark.parametrize("case", [pytest.param(c, marks=[pytest.mark.slow] * (c in PAPERS)) for c in CASES])
def test_a_method_fits_saves_reopens_and_reports(case, tmp_path):
    fit = swaylab.fit(write_study(case, tmp_path), output=tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "model.sway",
        "result.json",
        "report.html",
    }

    assert pickle.loads(pickle.dumps(fit)).scores == fit.scores
    reopened = swaylab.load(tmp_path / "out/model.sway")
    assert dict(reopened.estimates) == dict(fit.parameters)
    assert np.isfinite(prediction(fit.model)).all() and np.ptp(prediction(fit.model)) > 0
    assert np.array_equal(prediction(reopened), prediction(fit.model))

    result = json.loads((tmp_path / "out/result.json").read_text())
    assert {"parameters", "modes", "scores", "warnings"} <= set(result)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    cells = {html.unescape(cell).strip() for cell in re.findall(r"<t[dh][^>]*>([^<]*)", page)}
    assert set(fit.parameters) <= cells
    assert fit.scores and {score.channel for score in fit.scores} <= cells


def test_a_known_structure_reopens_with_the_same_outputs(tmp_path):
    for model in known_models().values():
        swaylab.save(model, tmp_path / "model.sway")
        assert swaylab.load(tmp_path / "model.sway").channels == model.channels


def test_a_saved_model_is_kept_of_every_kind_structure_and_spring():
    models = [swaylab.load(SAVED / f"{name}.sway") for name in SAVED_MODELS]
    structures = [model.structure for model in models if model.kind == "structure"]
    assert {model.kind for model in models} == {
        kind for kind, model in swaylab.Model.kinds.items() if "swaylab" in model.__module__
    }
    assert {structure.kind for structure in structures} == set(STRUCTURES)
    assert {spring.name for s in structures for spring in s.springs().values()} == set(SPRINGS)


@pytest.mark.parametrize("name", SAVED_MODELS)
def test_a_model_of_format_1_predicts_as_it_did(name):
    then, now = np.load(SAVED / f"{name}.npy"), prediction(swaylab.load(SAVED / f"{name}.sway"))
    assert np.all(np.abs(now - then).max(axis=0) <= 2e-3 * np.abs(then).max(axis=0))

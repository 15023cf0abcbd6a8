"""What release 1's manual shows still exists. Anything may be added to it, and nothing taken away."""

import inspect
import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import typer
from buildings import DAMPING, MASS, STIFFNESS, write_study
from references import linear_building

import swaylab
from swaylab.cli.main import app
from swaylab.study.hybrid import read_hybrid
from swaylab.study.study import read_study

SAVED = Path(__file__).parents[1] / "saved"
STUDIES = tomllib.loads(Path(__file__).with_name("studies.toml").read_text("utf-8"))["study"]

# The arguments that go by position, in order, and those that go by name.
FUNCTIONS = {
    "read": ("path dt", ""),
    "inspect": ("path", ""),
    "modes": ("source", "channels band dt output"),
    "fit": ("subject train channels", "test method output"),
    "simulate": ("subject record channels", "scale duration"),
    "save": ("model path", ""),
    "load": ("path", ""),
    "compare": ("before after", ""),
    "suite": ("subject motions output", "scales draws drift_limits scheduler"),
    "export": ("model output", ""),
    "hybrid_test": ("study motion", "surrogate feedback scale connect output"),
    "serve_lab": ("study listen", ""),
}
STRUCTURES = {"oscillator": "Oscillator", "shear-building": "ShearBuilding", "component": "Component"}
STRUCTURES |= {"matrices": "Matrices", "beam": "Beam", "modal": "Modal"}
METHODS = {"grey-box": "GreyBox", "story-network": "StoryNetwork", "pinn": "Pinn", "deep-lstm": "DeepLstm"}
METHODS |= {"sequence": "SequenceNetwork", "hybrid-surrogate": "HybridSurrogate"}
SPRINGS = ["Linear", "Cubic", "Bilinear", "BoucWen", "BoucWenClassic", "MenegottoPinto"]
SPRINGS += ["Neural", "NeuralHysteretic"]
OTHERS = "Story Setup Specimen Actuator Loop Link Channel Unknown Record Fit Model InputError RunError"
FLAGS = {
    "example": "-o --no-run --json",
    "inspect": "--json",
    "modes": "-o --channels --band --dt --json",
    "fit": "-o --json",
    "simulate": "-o --scale --duration --json",
    "compare": "--json",
    "suite": "-o --scales --draws --drift-limits --scheduler --json",
    "export": "-o --to",
    "hybrid": "-o --surrogate --feedback --scale --connect --json",
    "lab": "--listen",
}
HYBRID = """
structure = { kind = "oscillator", mass = "1 t", stiffness = "60 kN/m", damping = "0.8 kN s/m" }
specimen = { stiffness = "20 kN/m" }
loop = { dt = "0.02 s" }
channels.ground = { at = "ground" }
"""


def has(table, keys):
    return set(keys.split()) <= set(table)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(entry)}" for key, entry in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def test_names():
    names = [*FUNCTIONS, *STRUCTURES.values(), *METHODS.values(), *SPRINGS, *OTHERS.split()]
    assert set(names) <= set(swaylab.__all__)
    for name in SPRINGS:
        assert isinstance(swaylab.Story(spring=getattr(swaylab, name)()).spring, getattr(swaylab, name))
    assert swaylab.Unknown(start=2, min=1, max=3, tied=True).tied


@pytest.mark.parametrize("name", FUNCTIONS)
def test_arguments(name):
    signature = inspect.signature(getattr(swaylab, name))
    positional, named = map(str.split, FUNCTIONS[name])
    assert list(signature.parameters)[: len(positional)] == positional
    assert set(named) <= set(signature.parameters)
    signature.bind(*positional, **dict.fromkeys(named))


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command):
    parameters = typer.main.get_command(app).commands[command].params
    assert has(
        [flag for parameter in parameters for flag in parameter.opts + parameter.secondary_opts],
        FLAGS[command],
    )


@pytest.mark.parametrize("tables", STUDIES, ids=[str(n) for n in range(1, len(STUDIES) + 1)])
def test_study_keys_in_a_file_and_in_python(tables, tmp_path):
    shutil.copytree(SAVED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "study.toml").write_text("\n".join(f"{key} = {toml(v)}" for key, v in tables.items()))
    study = read_study(tmp_path / "study.toml")
    structure, method = dict(tables.get("structure", {})), dict(tables.get("method", {}))
    if "kind" in structure:
        assert getattr(swaylab, STRUCTURES[structure.pop("kind")])(**structure) == study.structure
    assert getattr(swaylab, METHODS[method.pop("name", "grey-box")])(**method) == study.method
    for name, keys in tables.get("channels", {}).items():
        keys = {"source" if key == "from" else key: value for key, value in keys.items()}
        assert swaylab.Channel(**keys) == study.channels[name]
    if "loop" in tables:
        setup = read_hybrid(study)
        for key in ("specimen", "actuator", "loop", "link"):
            if "model" not in tables.get(key, {}):
                assert getattr(swaylab, key.title())(**tables.get(key, {})) == getattr(setup, key)


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """A command's JSON, in a folder that holds a study and its records."""
    write_study(tmp_path)
    monkeypatch.chdir(tmp_path)

    def printed(words):
        done = cli(*words.split(), "--json")
        assert done.status == 0, done.err
        return json.loads(done.out)

    return printed


def test_results_of_a_fit_and_of_what_follows_it(run):
    fit = swaylab.fit("study.toml", output="fit")
    result = json.loads(Path("fit/result.json").read_text("utf-8"))
    assert has(result, "parameters modes scores warnings")
    for name in (f"story.{n}.{key}" for n in (1, 2) for key in ("stiffness", "damping")):
        assert has(result["parameters"][name], "value low high unit")
        assert has(dir(fit.parameters[name]), "value low high unit")
    assert has(result["modes"][0], "frequency_hz damping_ratio")
    assert has(result["scores"][0], "record channel split r2")
    assert has(dir(fit), "model parameters modes scores warnings")
    assert fit.modes[0].frequency_hz.value == result["modes"][0]["frequency_hz"]["value"]

    response = fit.model.simulate(swaylab.read("quake-1.csv"), scale=1.2)
    assert has(dir(response), "signals time stack warnings")
    assert has(dir(response["roof"]), "values dt quantity unit")

    changes = run("compare fit/model.sway fit/model.sway")
    assert has(changes, "changes modes held warnings")
    assert has(changes["modes"][0], "before after frequency_hz damping_ratio mac")

    assert has(run("suite fit/model.sway quake-1.csv -o suite --drift-limits 4mm"), "fragility warnings")
    header = Path("suite/peaks.csv").read_text("utf-8").splitlines()[0].split(",")
    assert has(header, "record scale draw collapsed converged extrapolated")
    metres = ["peak_drift", "residual_drift", "story.2.drift", "story.2.residual_drift"]
    accelerations = ["sa", "pga", "peak_floor_acceleration", "floor.2.acceleration"]
    assert {f"{n} (m)" for n in metres} | {f"{n} (m/s2)" for n in accelerations} <= set(header)


def test_results_of_inspect_and_modes(run):
    floors = linear_building(MASS, STIFFNESS, DAMPING, 0.02, np.random.default_rng(0).normal(size=4000))[1]
    header = "time (s),a1 (m/s2),a2 (m/s2)"
    np.savetxt("ambient.csv", np.c_[0.02 * np.arange(4000), floors], "%.6g", ",", header=header, comments="")
    assert has(run("inspect ambient.csv")["channels"][0], "name samples dt quantity unit peak start even")
    assert has(run("modes ambient.csv -o modes"), "modes warnings tones_hz band_hz channels")


def test_results_of_a_hybrid_test(run):
    Path("hybrid.toml").write_text(HYBRID)
    outcome = swaylab.hybrid_test("hybrid.toml", "quake-0.csv", output="test")
    assert (outcome.stop, outcome.history.trip) == (None, None)
    assert "nrmse" in outcome.errors and has(dir(outcome), "criteria warnings")
    result = json.loads(Path("test/result.json").read_text("utf-8"))
    assert has(result, "trip errors_percent criteria step_times_ms late_steps warnings")

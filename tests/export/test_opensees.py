import ast
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from exported_scripts import DAMPING, building, drift_error, laws, run_script
from toy_model import CHANNELS, Toy

import swaylab
from swaylab.base.errors import InputError
from swaylab.estimation.results import Estimate, Estimates
from swaylab.jobs.examples._records import earthquake
from swaylab.records.channels import RecordOptions
from swaylab.study.loading import known_model

STUDY = '[structure]\nkind = "oscillator"\nmass = "1 t"\nstiffness = "40 kN/m"\ndamping = "0.2 kN s/m"\n'


def motion(peak=4.0):
    return swaylab.Record.from_arrays({"ag": earthquake(0, peak, 4.0, 0.02)}, 0.02, {"ag": "m/s2"})


def model_of(structure, channels=None):
    return known_model(structure, channels or {}, RecordOptions())


def oscillator(**keys):
    return swaylab.Oscillator(**{"mass": 1, "stiffness": 150, "damping": 0.3, **keys})


@pytest.mark.slow
@pytest.mark.usefixtures("opensees")
class TestInOpenSees:
    @pytest.mark.parametrize("damping", DAMPING)
    def test_every_law_under_each_damping_with_p_delta(self, damping, tmp_path):
        keys = dict(DAMPING[damping])
        dashpot = {"damping": keys.pop("damping")} if damping == "dashpots" else {}
        stories = [
            {"mass": 2e4, "height": 1.0, "spring": law, **dashpot, **laws(6e7, 2e4 * (7 - n))[law]}
            for n, law in enumerate(laws(1, 1))
        ]
        structure = swaylab.ShearBuilding(story=stories, p_delta=True, **keys)
        assert drift_error(structure, motion(), tmp_path) < 0.003
        periods = 2 * np.pi / structure.natural_modes({}).omega
        assert run_script(tmp_path / "exported.py") == pytest.approx(periods, rel=1e-5)

    @pytest.mark.parametrize("interpolation", ["linear", "band-limited", "hold"])
    def test_the_motion_is_interpolated_as_in_the_fit(self, interpolation, tmp_path):
        stiff = oscillator(stiffness=4000, damping=2)
        assert drift_error(stiff, motion(), tmp_path, interpolation=interpolation) < 0.003

    def test_an_initial_state_is_kept(self, tmp_path):
        start = {"displacement": 0.1, "velocity": -0.5}
        assert drift_error(oscillator(initial=start), motion(), tmp_path) < 0.003

    @pytest.mark.parametrize("law", ["bouc-wen", "bilinear", "menegotto-pinto"])
    @pytest.mark.parametrize("damping", ["dashpots", "modal"])
    def test_a_start_past_yield_is_reached_in_many_steps(self, law, damping, tmp_path):
        start = {"displacement": [0.0024, 0.0016, 0.006], "velocity": [0, 0.01, 0]}
        keys = {"stories": 3, "mass": 2e4, "spring": law, **laws(1e7, 2.4e4)[law], **DAMPING[damping]}
        assert drift_error(swaylab.ShearBuilding(**keys, initial=start), motion(0.1), tmp_path) < 0.005

    def test_bouc_wen_that_yields_at_a_tenth_of_a_millimetre(self, tmp_path):
        law = {"yield_force": 0.015, "hardening": 0.05, "sharpness": 10, "unloading": 0.1}
        assert drift_error(oscillator(spring="bouc-wen", **law), motion(0.05), tmp_path) < 0.003

    def test_floor_forces_from_python(self, tmp_path):
        model = model_of(oscillator(), {"shaker": swaylab.Channel(unit="N")})
        swaylab.export(model, tmp_path / "frame.py")
        code = "from frame import *; t = np.arange(200); print(run(0 * t, 0.01, {1: np.sin(t / 9)}).max())"
        run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
        force = swaylab.Record.from_arrays({"shaker": np.sin(np.arange(200) / 9)}, 0.01)
        assert float(run.stdout) == pytest.approx(
            model.simulate(force)["displacement"].values.max(), rel=0.003
        )

    @pytest.mark.parametrize(
        ("table", "unit"),
        [("0,0\n0.1,1\n", []), ("0,0\n0.1,1\n0.3,0\n", ["g"]), ("1\n2\n", ["g"]), ("", ["g"])],
    )
    def test_the_script_guesses_no_unit_and_no_step(self, table, unit, tmp_path):
        swaylab.export(model_of(oscillator()), tmp_path / "frame.py")
        (tmp_path / "m.csv").write_text(table)
        run = subprocess.run([sys.executable, "frame.py", "m.csv", *unit], cwd=tmp_path, capture_output=True)
        assert run.returncode == 2 and b"Traceback" not in run.stderr


def test_the_command_and_a_name_that_looks_like_code(command, tmp_path):
    odd = tmp_path / 'it\'s """\nprint(7)\r{{ 7 }} \\ é.toml'
    for study in (odd, tmp_path / "plain.toml"):
        study.write_text(STUDY)
    run = command("export", odd, "--to", "opensees", "-o", tmp_path / "new" / "odd.py")
    assert run.returncode == 0, run.stderr
    swaylab.export(tmp_path / "plain.toml", tmp_path / "plain.py")
    texts = [(tmp_path / name).read_text() for name in ("new/odd.py", "plain.py")]
    assert ast.dump(ast.parse(texts[0])) == ast.dump(ast.parse(texts[1]))
    assert ascii(odd.name) in texts[0]


def test_the_script_says_what_the_fit_did_not_fix(tmp_path):
    estimates = {"story.1.stiffness": Estimate(1e7, 9.9e6, 1.01e7), "story.1.yield_force": Estimate(2.4e4)}
    model = replace(model_of(building("bilinear", 1, damping=0)), estimates=Estimates(estimates))
    swaylab.export(model, tmp_path / "frame.py")
    text = (tmp_path / "frame.py").read_text()
    assert "stiffness=10000000.0,  # N/m, 95% interval 9.9e+06 to 1.01e+07" in text
    assert "yield_force=24000.0,  # N, NOT FIXED by the records" in text


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            model_of(oscillator(spring="neural", span=0.1, curve=[0.0] * 18)),
            "no equivalent of the neural law",
        ),
        (replace(model_of(oscillator()), per_unit_mass=True), "true mass"),
        (model_of(swaylab.Component(stiffness=1, damping=0)), "kind component cannot be exported"),
        (Toy(channels=CHANNELS), "no masses and springs"),
    ],
)
def test_models_with_no_equivalent_are_refused(model, message, tmp_path):
    with pytest.raises(InputError, match=message):
        swaylab.export(model, tmp_path / "frame.py")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "output", "to", "message"),
    [
        (STUDY, "study.toml", "opensees", "would be overwritten"),
        (STUDY, ".", "opensees", "is a folder"),
        (STUDY, "frame.py", "opensee", "did you mean 'opensees'"),
        (
            STUDY.replace('"40 kN/m"', '"unknown"'),
            "frame.py",
            "opensees",
            "study.toml: .*values for stiffness",
        ),
    ],
)
def test_bad_input_loses_nothing(text, output, to, message, tmp_path):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        swaylab.export(tmp_path / "study.toml", tmp_path / output, to=to)
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]

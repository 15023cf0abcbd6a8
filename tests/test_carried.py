"""A state that is carried from record to record, in a simulation and in a fit."""

import numpy as np
import pytest
from degrading_cases import cycles, material_forces
from exported_scripts import HYSTERETIC
from real_motions import DT, generated_motion
from references import opensees_building

import swaylab
from swaylab import Channel, Record
from swaylab.base.errors import InputError
from swaylab.records.writing import write_record

WEARING = {**HYSTERETIC, "strength_loss": 0.01, "spring": "degrading", "yield_force": 1.5, "hardening": 0.1}
GROUND = {"ground": Channel(unit="m/s2", at="ground", offset=False)}
MOTION = generated_motion(0, 3.0)[:900]
# They share the samples at which they meet.
SPANS = slice(0, 401), slice(400, 601), slice(600, 900)


def shaking(values):
    return Record.from_arrays({"ground": values}, DT, {"ground": "m/s2"})


@pytest.mark.slow
@pytest.mark.parametrize("keys", [WEARING, {}], ids=["degrading", "linear"])
def test_a_motion_in_parts_gives_what_it_does_whole(keys):
    oscillator, part = swaylab.Oscillator(mass=1, stiffness=150, damping=0.5, **keys), None
    whole = swaylab.simulate(oscillator, shaking(MOTION), GROUND)["displacement"].values
    for span in SPANS:
        part = swaylab.simulate(oscillator, shaking(MOTION[span]), GROUND, carry=part)
        assert part["displacement"].values == pytest.approx(whole[span], abs=5e-3 * np.abs(whole).max())


def test_the_command_carries_only_when_asked(tmp_path, cli):
    spring = (
        'spring = "bilinear"\nstiffness = "1 N/m"\nyield_force = "1 N"\nhardening = 0\ndamping = "0 N s/m"'
    )
    (tmp_path / "brace.toml").write_text(f'[structure]\nkind = "component"\n{spring}\n')
    files = [str(tmp_path / name) for name in ("push.csv", "nudge.csv")]
    for file, drifts in zip(files, ([0, 3, 0], [0, 0.5, 0]), strict=True):
        write_record(Record.from_arrays({"displacement": drifts}, 1, {"displacement": "m"}), file)
    for flags, expected in (([], [0, 0.5, 0]), (["--carry"], [-1, -0.5, -1])):
        assert not cli("simulate", tmp_path / "brace.toml", *files, "-o", tmp_path / "out", *flags).status
        assert swaylab.read(tmp_path / "out/nudge.csv")["force"].values == pytest.approx(expected)


@pytest.mark.slow
def test_a_fit_carries_damage_through_training_and_into_the_tests(opensees):
    runs = [cycles(amplitudes) for amplitudes in ((0.5, 2, 5), (1, 3), (0.5, 2))]
    forces = np.split(material_forces("Hysteretic", np.concatenate(runs)), np.cumsum([*map(len, runs)])[:-1])
    records = [Record.from_arrays({"d": d, "f": f}, None) for d, f in zip(runs, forces, strict=True)]
    channels = {"d": Channel(unit="m"), "f": Channel(unit="N", offset=False)}
    brace = swaylab.Component(spring="degrading")
    fit = swaylab.fit(brace, records[:2], channels, test=records[2], initial="carried")
    assert min(score.r2 for score in fit.scores) > 0.95
    assert fit.model.simulate(records[2]).peak("f") > 2 * records[2].peak("f")


@pytest.mark.slow
@pytest.mark.parametrize("strength", [1.5, 1e3], ids=["bilinear", "linear"])
def test_a_fit_allows_for_sensors_that_are_zeroed_before_each_run(opensees, strength):
    ground = np.concatenate([np.pad(generated_motion(n, 3.0)[:600], (50, 0)) for n in range(3)])
    drift = opensees_building("bilinear", [1.0], [150.0], [strength], [0.8], ground, DT)[0][:, 0]
    parts = zip(np.split(ground, 3), np.split(drift, 3), strict=True)
    records = [Record.from_arrays({"ground": g, "d": d}, DT) for g, d in parts]
    channels = {**GROUND, "d": Channel(unit="m", frame="relative", baseline=("0 s", "0.3 s"))}
    oscillator = swaylab.Oscillator(mass=1, spring="bilinear" if strength < 10 else "linear")
    fit = swaylab.fit(oscillator, records[:2], channels, test=records[2], initial="carried")
    assert fit.parameters["stiffness"].value == pytest.approx(150, rel=0.02)
    assert min(score.r2 for score in fit.scores) > 0.98


def test_what_cannot_be_carried_is_refused():
    oscillator, record = swaylab.Oscillator(mass=1, stiffness=150, damping=0.5), shaking(MOTION)
    with pytest.raises(InputError, match="carry takes a response"):
        swaylab.simulate(oscillator, record, carry=record)
    free = {"ground": Channel(unit="m/s2", frame="absolute")}
    with pytest.raises(InputError, match="only under measured inputs"):
        swaylab.fit(swaylab.Oscillator(), record, free, initial="carried")
    with pytest.raises(InputError, match="pinn carries no state"):
        swaylab.fit(swaylab.Oscillator(), record, free, initial="carried", method=swaylab.Pinn())

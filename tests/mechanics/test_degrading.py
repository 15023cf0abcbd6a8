"""The `degrading` spring's rules, its fit, and the damage of `neural-hysteretic`."""

import numpy as np
import pytest
from degrading_cases import STIFFNESS, STRENGTH, YIELD, cycles, material_forces
from exported_scripts import HYSTERETIC
from hypothesis import given
from hypothesis import strategies as st
from spring_paths import DRIFT, forces, path, specimen

import swaylab
from swaylab.base.errors import InputError
from swaylab.scoring.scores import r2


def spring(**keys):
    return swaylab.Degrading(**{"stiffness": 1, "yield_force": 1, "hardening": 0.1, **HYSTERETIC, **keys})


def test_the_backbone_hardens_falls_and_levels_off_on_each_side():
    assert forces(spring(), [0.5, 4, 14, 100]) == pytest.approx([0.5, 1.3, 1.1, 0.5])
    assert forces(spring(), [-0.8, -2.48, -12.48, -100]) == pytest.approx([-0.8, -0.968, -0.668, -0.4])


def test_with_no_wear_it_is_hysteretic(opensees):
    turns = np.random.default_rng(0).normal(size=60) * np.linspace(0.5, 8, 60)
    drifts = path(turns, 60_000)
    points = [1, 1, 1.3, 4, 0.5, 44, -0.8, -0.8, -0.968, -2.48, -0.4, -2.48 - 0.568 / 0.03]
    theirs = material_forces("Hysteretic", drifts, [*map(float, points), 0.6, 0.4, 0.0, 0.0, 0.3])
    # They may differ within a step that crosses zero force.
    error = np.abs(forces(spring(), drifts) - theirs)
    assert error.max() < 1e-3 and np.quantile(error, 0.999) < 1e-6


@pytest.mark.parametrize("key", ["strength_loss", "reloading_loss"])
def test_equal_cycles_grow_weaker_only_with_wear(key):
    drifts = path([3, -3, 3], 3001)
    new, worn = (forces(spring(**{key: loss}), drifts)[[1000, 3000]] for loss in (0, 0.2))
    assert new[1] == pytest.approx(new[0]) and worn[1] < 0.95 * worn[0]


@given(seed=st.integers(0, 10**6))
def test_no_values_make_energy(seed):
    random = np.random.default_rng(seed)
    shares = {key: random.uniform(0, 0.99) for key in ("hardening", "residual", "pinch_drift", "pinch_force")}
    factors = {key: random.lognormal() for key in HYSTERETIC if key.startswith("compression")}
    law = spring(**shares, **factors, stiffness_loss=random.uniform(0, 2), reloading_loss=random.uniform())
    drifts = path(4 * random.normal(size=8), 8001)
    force = forces(law, drifts)
    work = np.cumsum((force[1:] + force[:-1]) / 2 * np.diff(drifts))
    assert work.min() > -1e-3


def test_a_neural_loop_weakens_with_damage_and_a_law_given_without_it_does_not():
    worn = specimen("neural-hysteretic").with_values({"wear": 0.1, "elastic_loss": 1.0, "inner_loss": 1.0})
    keys = ("stiffness", "span", "curve", "inner", "slip", "reach", "share", "onset")
    plain = swaylab.NeuralHysteretic(**{key: getattr(worn, key) for key in keys})
    drifts = path([DRIFT, -DRIFT] * 5, 2001)
    (early, late), (same, still) = (forces(law, drifts)[[600, 1800]] for law in (worn, plain))
    assert late < 0.8 * early and still == pytest.approx(same, rel=1e-3)


@pytest.mark.slow
def test_load_steps_with_no_time_are_fitted_from_no_starts(opensees, tmp_path):
    drifts, unseen = cycles(), path(YIELD * np.array([2, -4, 1, -1, 5, 3, 4, -2]))
    table = np.column_stack([drifts, material_forces("Pinching4", drifts)])
    np.savetxt(tmp_path / "test.csv", table, delimiter=",", header="d (m),f (N)", comments="")
    tables = '[structure]\nkind = "component"\nspring = "degrading"\n[channels.d]\n[channels.f]\n'
    (tmp_path / "study.toml").write_text(f'{tables}[records]\ntrain = ["test.csv"]\n')
    fit = swaylab.fit(tmp_path / "study.toml", output=tmp_path / "out")
    assert fit.model.structure.damping == 0
    assert fit.parameters["stiffness"].value == pytest.approx(0.6 * STRENGTH / (0.5 * YIELD), rel=0.1)
    found = swaylab.simulate(
        tmp_path / "out/model.sway", swaylab.Record.from_arrays({"d": unseen}, None, {"d": "m"})
    )
    assert r2(material_forces("Pinching4", unseen), found["f"].values) > 0.95


def test_only_a_law_that_ignores_speed_takes_a_record_with_no_time():
    record = swaylab.Record.from_arrays({"displacement": [0, YIELD]}, None, {"displacement": "m"})
    assert (
        swaylab.simulate(swaylab.Component(stiffness=STIFFNESS, damping=0), record).peak("force") == STRENGTH
    )
    with pytest.raises(InputError, match="states no time step"):
        swaylab.simulate(swaylab.Component(stiffness=STIFFNESS, damping=1), record)


def test_load_steps_teach_a_neural_loop_nothing_of_speed():
    static = swaylab.Component(spring="neural-hysteretic").quasi_static()
    law = specimen("neural-hysteretic")
    law = law.with_values({name: p.value for name, p in static.parameters().items() if not p.unknown})
    slow, fast = (path([DRIFT, -DRIFT], samples) for samples in (4001, 401))
    assert forces(law, slow)[::10] == pytest.approx(
        forces(law, fast), abs=1e-3 * np.abs(forces(law, fast)).max()
    )


@pytest.mark.parametrize(
    ("keys", "remedy"),
    [
        ({"strength_loss": 0.01}, "only with strength_loss = 0; state that"),
        ({"residual": 0}, "residual is above 0"),
        ({"stiffness_loss": 0.95}, "lower max"),
    ],
)
def test_an_export_that_would_differ_is_refused(keys, remedy, tmp_path):
    from swaylab.study.loading import known_model

    model = known_model(
        swaylab.Oscillator(mass=1, damping=0, spring=spring(**keys)), {}, swaylab.Records().options
    )
    with pytest.raises(InputError, match=remedy):
        swaylab.export(model, tmp_path / "script.py")

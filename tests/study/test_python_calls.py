"""The slips that a newcomer makes with the Python functions."""

import pytest
from buildings import CHANNELS, DAMPING, MASS, STIFFNESS, event

import swaylab
from swaylab.records.channels import RecordOptions
from swaylab.study.loading import known_model

BUILDING = swaylab.ShearBuilding(stories=2, mass=MASS, stiffness=STIFFNESS, damping=DAMPING)


def test_a_fit_serves_as_its_model(tmp_path):
    fit = swaylab.Fit(model=known_model(BUILDING, CHANNELS, RecordOptions()))
    shaking = event(0)
    expected = fit.model.simulate(shaking)["roof"].values
    assert swaylab.simulate(fit, shaking)["roof"].values == pytest.approx(expected)
    swaylab.save(fit, tmp_path / "model.sway")
    assert swaylab.simulate(tmp_path / "model.sway", shaking)["roof"].values == pytest.approx(expected)
    swaylab.export(fit, tmp_path / "building.py")
    assert "# Story 2" in (tmp_path / "building.py").read_text()


@pytest.mark.parametrize(
    ("slip", "remedy"),
    [
        ({"train": "quake.csv"}, "swaylab.read"),
        ({"test": ["quake.csv"]}, "swaylab.read"),
        ({"method": "grey-box"}, "swaylab.GreyBox"),
        ({"subject": known_model(BUILDING, CHANNELS, RecordOptions())}, "structure.from"),
    ],
)
def test_fit_names_the_remedy(slip, remedy):
    with pytest.raises(swaylab.InputError, match=remedy):
        swaylab.fit(**{"subject": BUILDING, "train": event(0), "channels": CHANNELS, **slip})

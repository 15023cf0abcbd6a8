import contextlib
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swaylab.base.units import channel_unit, factor, to_si


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("2t", "kg", 2000),
        ("500 g", "kg", 0.5),
        ("0.5 g", "m/s2", 4.903325),
        ("1 lb", "kg", 0.45359237),
        ("1 lb/in", "N/m", 175.126835),
        ("1 slug", "kg", 14.593903),
        ("1 kip s^2/in", "kg", 175126.835),
        ("1.4 kN s^2/mm", "kg", 1.4e6),
        ("1000 KN/M", "N/m", 1e6),
        ("5 kN s/m", "N s/m", 5000),
        ("5 kNs/m", "N s/m", 5000),
        ("5 kN-s/m", "N s/m", 5000),
        ("5 kN/(m/s)", "N s/m", 5000),
        ("2.5e8 N/m³", "N/m^3", 2.5e8),
        ("5 kN·mm²", "N m^2", 0.005),
        ("12 t/m", "kg/m", 12000),
        ("72 km/h", "m/s", 20),
        ("14 ms", "s", 0.014),
        ("2.048 kHz", "Hz", 2048),
        ("30°", "rad", math.pi / 6),
        ("2 %", "", 0.02),
        ("0.02", "", 0.02),
        ("2 1/mm", "m^-1", 2000),
        ("2 mm^-0.5", "m^(-1/2)", 2 * 1000**0.5),
        ("1,5 m", "m", 1.5),
        ("1,200.5 N", "N", 1200.5),
        ("12 000 N", "N", 12000),
        ("0", "m", 0),
    ],
)
def test_values(text, unit, value):
    assert to_si(text, unit) == pytest.approx(value, rel=1e-7)


@pytest.mark.parametrize(
    ("text", "unit", "message"),
    [
        ("3", "m", "needs its unit"),
        ("3 ton", "kg", "unknown unit 'ton'; use kg"),
        ("3 mn", "N", "unknown unit"),
        ("3 kN", "kg", "wrong dimension"),
        ("3 rad/s", "Hz", "wrong dimension"),
        ("1,000 kN", "N", "write 1000 or 1.000"),
        ("1 N/m s", "kg/s", "ambiguous"),
        ("nan m", "m", "expected a value"),
    ],
)
def test_refusals(text, unit, message):
    with pytest.raises(ValueError, match=message):
        to_si(text, unit)


def test_bare_labels():
    assert factor("kN/mm", "N/m") == pytest.approx(1e6)


@pytest.mark.parametrize(
    ("label", "quantity", "size"),
    [
        ("G", "acceleration", 9.80665),
        ("mg", "acceleration", 9.80665e-3),
        ("Gal", "acceleration", 0.01),
        ("CM/SEC/SEC", "acceleration", 0.01),
        ("m/s²", "acceleration", 1),
        ("in/sec", "velocity", 0.0254),
        ("µm", "displacement", 1e-6),
        ("Pounds", "force", 4.4482216),
        ("µε", "strain", 1e-6),
    ],
)
def test_channel_labels(label, quantity, size):
    assert channel_unit(label) == (quantity, pytest.approx(size))


@pytest.mark.parametrize("label", ["Volts", "counts", "", None, "s", "kg", "Nm", "deg/s"])
def test_other_labels_mean_nothing(label):
    assert channel_unit(label) is None


@given(st.text("0123456789.,eE-+ mNkgs/^()*", max_size=25))
def test_any_text_gives_a_number_or_a_value_error(text):
    with contextlib.suppress(ValueError):
        assert isinstance(to_si(f"1{text}", "N/m"), float)

import json

import numpy as np
import pytest
from ambient import ambient

from swaylab.base.errors import InputError
from swaylab.cli.arguments import span
from swaylab.jobs.modes import modes
from swaylab.records.record import Record

VALUES = ambient(0, [5, 20], [[0.5, 1], [1, -0.5]], duration=100, tone=12)


@pytest.fixture
def bare_table(tmp_path):
    """No time, and no units."""
    np.savetxt(tmp_path / "logger.csv", VALUES, delimiter=",", header="first,roof", comments="")
    return tmp_path / "logger.csv"


@pytest.mark.slow
def test_from_a_bare_table_to_json_and_a_report(command, bare_table, tmp_path):
    options = ["--dt", "0.01", "--band", "10,50", "--channels", "Roof, first", "--json"]
    run = command("modes", bare_table, "-o", tmp_path / "out", *options)
    assert run.returncode == 0, run.stderr
    result = json.loads(run.stdout)
    assert result == json.loads((tmp_path / "out" / "result.json").read_text())
    (mode,) = result["modes"]
    assert mode["frequency_hz"]["value"] == pytest.approx(20, rel=0.005)
    assert (mode["places"], mode["shape"]) == (["roof", "first"], pytest.approx([-0.5, 1], abs=0.02))
    assert [warning["code"] for warning in result["warnings"]] == ["machine-tone"]
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for words in ("usable band is 10 to 45 Hz", "Stabilisation diagram", "Spectra", "Mode shapes"):
        assert words in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "logger.csv states no time step.*--dt"),
        ({"dt": 0.01, "channels": ["rof"]}, "did you mean 'roof'"),
        ({"dt": 0.01, "band": ("1 m", 5)}, "band"),
        ({"dt": "10 ms", "band": (70, 90)}, "logger.csv: the band"),
    ],
)
def test_bad_input_leaves_no_result(bare_table, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        modes(bare_table, output=tmp_path / "out", **options)
    assert not list(tmp_path.glob("out/*"))


def test_loads_and_other_quantities_are_left_out_and_dead_channels_named(tmp_path):
    first, roof = VALUES.T
    arrays = {"a": first, "b": roof, "dead": 0 * roof, "load": roof, "gauge": first}
    units = {"a": "g", "b": "g", "dead": "g", "load": "kN", "gauge": "mm"}
    found = modes(Record.from_arrays(arrays, 0.01, units), output=tmp_path)
    assert found.channels == ["a", "b", "dead"]
    assert [notice.code for notice in found.warnings] == ["dead-channel", "machine-tone"]
    assert "Channels not used: load, gauge" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_noise_gives_a_report_with_no_modes(tmp_path):
    found = modes(Record.from_arrays({"a": np.random.default_rng(0).normal(size=100)}, 0.01), output=tmp_path)
    assert not found.modes
    assert "No mode was found" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("text", ["0.5,20", "0.5-20", "0.5 20", " .5 to 20", "5e-1:20", "0.5, 20"])
def test_ways_to_type_a_band(text):
    assert span(text) == (0.5, 20)


def test_the_measured_five_story_tower(shared_data):
    floors = [f"millivolts[{column}]" for column in (4, 5, 6, 3, 2)]
    found = modes(shared_data / "unison-five-story" / "wn_03.npz", channels=floors, band=(0.3, 5.8))
    # The peaks of the response spectra, as listed with the data.
    peaks = [0.525, 1.745, 2.93, 3.65, 4.185, 5.4]
    assert [mode.frequency_hz.value for mode in found.modes] == pytest.approx(peaks, rel=0.02)

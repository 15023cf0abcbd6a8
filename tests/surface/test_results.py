"""How results show themselves."""

import pickle
import sys
from dataclasses import replace

import numpy as np
import pytest

import swaylab
from swaylab.base.result import Result

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def results(files, fitted):
    motion = files / "motion.csv"
    return {
        "Fit": fitted,
        "Model": swaylab.load(files / "results/model.sway"),
        "Estimates": fitted.parameters,
        "Prediction": fitted.predictions[0],
        "Record": swaylab.read(files / "event.csv"),
        "Inspection": swaylab.inspect(files / "event.csv"),
        "FoundModes": swaylab.modes(files / "ambient.csv"),
        "Comparison": swaylab.compare(fitted, fitted),
        "SuiteResult": swaylab.suite(fitted, motion, files / "runs", scales=[1, 2], drift_limits=["5 mm"]),
        "Outcome": swaylab.hybrid_test(files / "hybrid.toml", motion, output=files / "test"),
    }


@pytest.mark.slow
def test_each_result_has_a_short_text_a_view_a_frame_and_a_figure(results):
    for name, result in results.items():
        assert isinstance(result, getattr(swaylab, name)) and isinstance(result, Result)
        assert len(repr(result)) < 1000 and "array(" not in repr(result), name
        assert "<td>" in result._repr_html_(), name
        assert len(result.to_frame()) > 0, name
        assert np.isfinite(result.plot().data[0].y).any(), name


@pytest.mark.slow
def test_frames_and_figures_hold_the_results_own_numbers(results, files):
    import pandas

    fit, measured = results["Fit"], results["Record"]["roof"].values
    assert fit.to_frame().loc["stiffness", "value"] == pytest.approx(300e3, rel=1e-3)
    assert results["Model"].to_frame().equals(fit.to_frame())
    assert results["Model"].modes[0].frequency_hz == fit.modes[0].frequency_hz
    histories = fit.predictions[0].to_frame()
    assert histories["roof measured (m/s2)"].to_numpy() == pytest.approx(measured)
    assert histories["roof predicted (m/s2)"].to_numpy() == pytest.approx(measured, abs=0.05 * measured.std())
    assert np.allclose(fit.plot().data[0].y, measured)
    assert np.allclose(results["Prediction"].plot().data[1].y, fit.predictions[0].predicted["roof"])
    for name, path in (("Outcome", "test/history.csv"), ("SuiteResult", "runs/peaks.csv")):
        frame, written = results[name].to_frame(), pandas.read_csv(files / path, index_col=0)
        assert frame.index.tolist() == pytest.approx(written.index.tolist())
        assert np.allclose(frame, written[frame.columns].astype(float), rtol=1e-4)
    with pytest.raises(swaylab.InputError, match="no networks"):
        fit.model.network_motion()
    assert repr(pickle.loads(pickle.dumps(fit))) == repr(fit)


def test_a_user_s_text_stays_text():
    record = swaylab.Record.from_arrays({MARKUP: [0, 1], "\x1b[2J": [1, 0]}, 0.01, name=MARKUP)
    record = replace(record, warnings=(swaylab.Notice("offset", MARKUP),))
    assert "<img" not in record._repr_html_() and record._repr_html_().count("&lt;img") == 3
    assert record.plot().data[0].name.startswith("&lt;img")
    assert "\x1b" not in repr(record)
    assert "<img" not in str(swaylab.Estimates({MARKUP: swaylab.Estimate(1.0)}).plot().layout.yaxis.ticktext)


def test_a_large_result_is_cut_short_and_says_so():
    record = swaylab.Record.from_arrays({f"{n}" + "x" * 500: [0, 1] for n in range(300)}, 0.01)
    assert len(repr(record)) < 1000 and "290 more rows" in repr(record)


def test_intervals_are_drawn_in_percent_and_a_missing_one_is_named():
    estimates = swaylab.Estimates({"k": swaylab.Estimate(200.0, 190.0, 220.0), "c": swaylab.Estimate(1.0)})
    figure = estimates.plot()
    assert figure.layout.yaxis.ticktext == ("c (no interval)", "k")
    assert list(figure.data[0].x[3:5]) == [-5, 10]


def test_without_pandas_only_the_frame_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    record = swaylab.Record.from_arrays({"roof": [0, 1]}, 0.01)
    assert "roof" in record._repr_html_()
    with pytest.raises(ImportError, match="pip install pandas"):
        record.to_frame()


@pytest.mark.slow
def test_the_records_table_fits_as_its_study_does_and_its_warm_up_is_shaded(files, fitted):
    channels = {"ground": swaylab.Channel(at="ground"), "roof": swaylab.Channel(frame="absolute")}
    structure, path = swaylab.Oscillator(mass="2 t"), files / "event.csv"
    same = swaylab.fit(structure, swaylab.Records(train=path), channels)
    assert same.parameters["stiffness"] == fitted.parameters["stiffness"]
    early = swaylab.RecordEntry(file=str(path), window=("0 s", "6 s"))
    assert swaylab.fit(structure, swaylab.Records(train=early), channels).predictions[0].record.samples == 601
    with pytest.raises(swaylab.InputError, match="give them to it"):
        swaylab.fit(structure, swaylab.Records(train=path), channels, band=(1, 5))
    assert replace(same.predictions[0], lead_in=100).plot().layout.shapes[0].x1 == pytest.approx(1, abs=0.02)


def test_a_result_with_no_rows_still_shows_itself():
    nothing = swaylab.Estimates()
    assert repr(nothing).startswith("Estimates: 0 parameters") and nothing.to_frame().empty
    with pytest.raises(swaylab.InputError, match="no parameters or modes"):
        nothing.plot()

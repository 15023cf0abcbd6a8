"""The command: its files and tables, and running unattended."""

import csv
import json
import pickle
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import monitored
import numpy as np
import pytest

import swaylab
from swaylab import InputError
from swaylab.records.writing import write_table
from swaylab.runner.tracking import identifying, running
from swaylab.runner.tracking.sources import Source, date_in_name

MARKUP = "=<img src=x onerror=alert(1)>"
TRUTH = monitored.year(2, days=400, loss=0.02, at=380)
DATES = np.datetime64("2024-01-01") + np.arange(400)


def write_day(path, seed, change=lambda values: values, channels=monitored.CHANNELS):
    values = change(monitored.record(seed, [2.4, 3.4, 4.6, 7.2], 1e-3, duration=120))
    header = ",".join(["time (s)", *(f"{name} (m/s2)" for name in channels)])
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.c_[0.05 * np.arange(len(values)), values], "%.5g", ",", header=header, comments="")


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.fixture
def folder(tmp_path):
    for day in (1, 2, 10):
        write_day(tmp_path / "records" / f"day-{day}.csv", day)
    return tmp_path / "records"


@pytest.fixture
def tables(tmp_path, monkeypatch):
    """f.csv by date, and the weather at other hours and with a gap."""
    monkeypatch.chdir(tmp_path)
    hertz = TRUTH.hertz * (1 + 0.001 * np.random.default_rng(0).normal(size=TRUTH.hertz.shape))
    write_table(
        "f.csv", ["time", *(f"f{n} (Hz)" for n in range(4))], zip(map(str, DATES), *hertz.T, strict=True)
    )
    weather = [(f"{date} 00:10", t) for date, t in zip(DATES, TRUTH.temperature, strict=True)]
    write_table("weather.csv", ["time", f"{MARKUP} (degC)"], weather[:250] + weather[270:])
    return {"frequencies": "f.csv", "conditions": "weather.csv"}


def test_the_command_writes_its_files(folder, tmp_path, cli):
    run = cli("track", folder, "-o", tmp_path / "out", "--json")
    result, rows = json.loads(run.out), rows_of(tmp_path / "out" / "modes.csv")
    assert run.status == 0 and result == json.loads((tmp_path / "out" / "result.json").read_text())
    assert list(rows[0]) == [
        "record",
        "time",
        "mode",
        "frequency (Hz)",
        "low (Hz)",
        "high (Hz)",
        "damping_ratio",
    ]
    assert [(row["record"], row["mode"]) for row in rows] == [
        (f"day-{d}.csv", m) for d in (1, 2, 10) for m in "1234"
    ]
    assert [float(row["frequency (Hz)"]) for row in rows] == pytest.approx(
        [2.4, 3.4, 4.6, 7.2] * 3, rel=0.015
    )
    assert all(
        float(row["low (Hz)"]) < float(row["frequency (Hz)"]) < float(row["high (Hz)"]) for row in rows
    )
    assert (result["alarms"], result["in_alarm"], result["sensors"]) == ([], False, [])
    assert "No record has been judged yet" in cli("track", folder, "-o", tmp_path / "out").out
    again = swaylab.track(frequencies=tmp_path / "out" / "modes.csv")
    assert again.to_frame()["high (Hz)"].tolist() == pytest.approx([float(row["high (Hz)"]) for row in rows])


def test_only_new_and_changed_files_are_read_again_even_after_a_kill(folder, monkeypatch):
    read, output, seen = Source.read, folder / "results", []

    def watched(source):
        seen.append(source.label)
        if source.label == "day-10.csv" and len(seen) <= 3:
            raise KeyboardInterrupt
        return read(source)

    monkeypatch.setattr(Source, "read", watched)
    with pytest.raises(KeyboardInterrupt):
        swaylab.track(folder, output)
    assert swaylab.track(folder, output).resumed == 2
    seen[:] = [""] * 3
    write_day(folder / "day-11.csv", 11)
    write_day(folder / "day-2.csv", 22)
    found = swaylab.track(folder, output, baseline=2)
    assert sorted(seen[3:]) == ["day-11.csv", "day-2.csv"] and len(found.records) == 4
    assert len(list((output / "identified").iterdir())) == 4
    assert np.array_equal(found.history.hertz, swaylab.track(folder, baseline=2).history.hertz)
    assert swaylab.track(folder, output, band=(3, 5)).history.hertz.shape == (4, 2)


def test_bad_files_and_failed_sensors_are_listed_and_the_rest_go_on(folder, tmp_path):
    (folder / "day-3.csv").write_bytes(b"\x00\x01 no table")
    (folder / "day-4.csv").touch()
    (folder / "README.md").write_text("notes")
    write_day(folder / "day-5.csv", 5, lambda values: 0 * values)
    noise = np.random.default_rng(0).normal(size=2400)
    write_day(folder / "day-11.csv", 11, lambda x: np.c_[x[:, :5], 0 * noise])
    write_day(folder / "day-12.csv", 12, lambda x: np.c_[x[:, :5], noise])
    write_day(
        folder / "day-13.csv", 13, lambda x: np.c_[x[:, :5], np.where(noise.cumsum() > 0, np.nan, x[:, 5])]
    )
    write_day(folder / "day-14.csv", 14, lambda x: x[:, 1:], monitored.CHANNELS[1:])
    found = swaylab.track(folder, tmp_path / "out")
    assert list(found.unreadable) == ["day-3.csv", "day-4.csv", "day-5.csv"]
    assert np.isfinite(found.history.hertz).all() and found.history.hertz.shape == (7, 4)
    [fault] = found.sensors
    assert (fault.channel, fault.fault, fault.record, fault.until) == (
        "a6",
        "dead",
        "day-11.csv",
        "day-13.csv",
    )
    assert {"unreadable", "sensor-fault"} <= {warning.code for warning in found.warnings}
    assert len(list((tmp_path / "out" / "identified").iterdir())) == 7


def test_dated_names_give_the_order_and_folders_are_searched(tmp_path):
    for seed, name in enumerate(["b/x_20240301_1400.csv", "a/y_2024-03-02T09.csv"]):
        write_day(tmp_path / name, seed)
    found = swaylab.track(tmp_path, baseline="2024-03-01")
    assert found.records == ["b/x_20240301_1400.csv", "a/y_2024-03-02T09.csv"] and found.baseline == 1
    assert found.times == ["2024-03-01T14:00:00", "2024-03-02T09:00:00"]
    assert np.isnan([date_in_name(name) for name in ("day-200.csv", "nc73201181.zip", "20241399.csv")]).all()


def test_conditions_name_records_with_or_without_folder_and_suffix(folder, tmp_path):
    rows = ["records/day-10.csv;2024-01-01;1,5", "day-1;2024-01-03;-2", "day-2.csv;2024-01-02;"]
    (folder / "weather.csv").write_text("\n".join(["record;time;T (degC)", *rows]))
    found = swaylab.track(folder, conditions=folder / "weather.csv")
    assert found.records == ["day-10.csv", "day-2.csv", "day-1.csv"] and not found.unreadable
    assert found.history.conditions["T (degC)"] == pytest.approx([1.5, np.nan, -2], nan_ok=True)


def test_a_record_that_is_sent_to_a_worker_needs_no_shared_disk(folder):
    source, identifier = (
        Source("day-1.csv", folder / "day-1.csv"),
        identifying.Identifier({}, identifying.RecordOptions()),
    )
    here, parcel = identifier(source), pickle.dumps((identifier, source))
    shutil.rmtree(folder)
    identifier, sent = pickle.loads(parcel)
    assert identifier(sent)["hertz"] == here["hertz"]
    assert "No such file" in identifier(pickle.loads(pickle.dumps(source)))["unreadable"]


@pytest.mark.slow
def test_processes_find_what_threads_do(folder, monkeypatch):
    (folder / "day-3.csv").touch()
    here = swaylab.track(folder)
    monkeypatch.setattr(running, "LEAST_FOR_PROCESSES", 1)
    monkeypatch.setattr(running, "cores", lambda: 2)
    monkeypatch.setattr(Source, "read", None)
    there = swaylab.track(folder)
    assert there.history.hertz == pytest.approx(here.history.hertz, rel=1e-6)
    assert there.unreadable == {"day-3.csv": "day-3.csv: is empty; fetch or export it again"}


@pytest.mark.slow
def test_a_killed_command_leaves_no_worker_and_resumes(folder, tmp_path):
    for day in range(20, 80):
        shutil.copy(folder / "day-1.csv", folder / f"day-{day}.csv")
    words = [sys.executable, "-m", "swaylab", "track", folder, "-o", tmp_path / "out"]
    run = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    while run.poll() is None and len(list(tmp_path.glob("out/identified/*.npz"))) < 5:
        time.sleep(0.01)
    run.kill()
    # The workers share these pipes, which therefore close only once all have ended.
    run.communicate(timeout=30)
    found = swaylab.track(folder, tmp_path / "out")
    assert 5 <= found.resumed < len(found.records) == 63


@pytest.mark.slow
def test_a_cluster_finds_what_this_machine_does(folder):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp", "processes": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        there = swaylab.track(folder, scheduler=cluster.scheduler_address)
    assert np.array_equal(there.history.hertz, swaylab.track(folder).history.hertz)


def test_a_table_of_frequencies_raises_the_alarm(tables, cli):
    run = cli(
        "track",
        "--frequencies",
        "f.csv",
        "--conditions",
        "weather.csv",
        "--baseline",
        "2024-06-30",
        "-o",
        "out",
        "--json",
    )
    result, chart = json.loads(run.out), rows_of(Path("out/chart.csv"))
    assert result["baseline"]["records"] == 182 and result["in_alarm"]
    assert [alarm["record"][:10] for alarm in result["alarms"]] == [str(date) for date in DATES[383:]]
    assert result["spells"][0]["changes"] == pytest.approx([-0.02] * 4, abs=0.005)
    assert [row["alarm"] for row in chart] == ["0"] * 383 + ["1"] * 17
    assert [n for n, row in enumerate(chart) if not row[f"'{MARKUP} (degC)"]] == list(range(251, 270))
    assert "<img src=x" not in Path("out/report.html").read_text("utf-8")


def test_the_result_shows_itself(tables):
    found = swaylab.track(**tables, baseline=200)
    assert "4 modes in 400 records, 17 in alarm" in repr(found) and "<td>" in found._repr_html_()
    assert len(found.to_frame()) == 1600
    assert found.plot().data[0].x[0] == np.datetime64("2024-01-01")


@pytest.mark.slow
def test_the_page_draws_every_plot_with_its_dates_in_any_zone(tables, chromium):
    playwright = pytest.importorskip("playwright.sync_api")
    swaylab.track(output="out", **tables, baseline=200)
    with playwright.sync_playwright() as driver:
        page, errors = driver.chromium.launch(executable_path=chromium).new_page(timezone_id="Asia/Tokyo"), []
        page.on("pageerror", errors.append)
        page.goto(Path("out/report.html").resolve().as_uri())
        page.evaluate("plots.forEach(draw)")
        assert page.evaluate("plots.map(plot => plot.data.length > 0)") == [True] * 12 and not errors
        assert page.evaluate("plots[0].data[0].x[0]") == "2024-01-01T00:00:00.000"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "no record to track"),
        ({"records": "absent"}, "no such file"),
        ({"records": "f.csv", "frequencies": "f.csv"}, "in place of records"),
        ({"frequencies": "weather.csv"}, "no column is a frequency"),
        ({"frequencies": "f.csv", "conditions": "f.csv"}, "no column is a condition"),
        ({"frequencies": "f.csv", "conditions": "absent.csv"}, "check the path"),
        ({"frequencies": "f.csv", "conditions": "other.csv"}, "no row names a record"),
        ({"frequencies": "text.csv"}, "'high', which is no number"),
        ({"frequencies": "f.csv", "baseline": "soon"}, "no count of records and no date"),
        ({"frequencies": "f.csv", "baseline": 0}, "no count of records and no date"),
        ({"frequencies": "f.csv", "baseline": "2020-01-01"}, "before the first record"),
        ({"frequencies": "f.csv", "false_alarm_every": 1}, "give from 100"),
        ({"records": "text.csv", "band": (5, 1)}, "band must rise"),
    ],
)
def test_bad_input_is_refused(tables, given, message):
    Path("other.csv").write_text("record,T (degC)\nx,1\n")
    Path("text.csv").write_text("f (Hz)\n1\nhigh\n")
    with pytest.raises(InputError, match=message):
        swaylab.track(**given)


def test_only_its_own_unchanged_results_are_replaced(tables):
    for _ in range(2):
        swaylab.track(output="out", **tables, false_alarm_every=100)
    with pytest.raises(InputError, match="is an input"):
        swaylab.track(output="out", frequencies="out/modes.csv")
    with Path("out/modes.csv").open("a") as file:
        file.write("my note\n")
    with pytest.raises(InputError, match=r"modes\.csv would be overwritten"):
        swaylab.track(output="out", **tables)


@pytest.mark.slow
def test_the_example_finds_its_loss():
    [spell] = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "watch_a_bridge.py"))[
        "result"
    ].spells
    assert (spell.first, spell.last) == ("day 54", "day 60")
    assert spell.changes == pytest.approx([-0.015] * 3, abs=0.004)

"""A channel's or a file's name never becomes markup in a page, nor a formula in a spreadsheet."""

import csv
import json
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_model import event

import swaylab
from swaylab.jobs.simulate import simulate_files
from swaylab.records.writing import write_record

NAMES = ["<script>", "=1+1", 'the "roof"', "it's, @home"]
STEM = "=2+2 <script>'"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.texts, self.programs = [], 0
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.programs += tag == "script" and ("type", "application/json") not in attributes

    def handle_data(self, text):
        self.texts.append(text)


def cells(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [cell for row in csv.reader(file) for cell in row]


def is_formula(cell):
    try:
        float(cell)
    except ValueError:
        return cell.lstrip().startswith(("=", "+", "-", "@"))
    return False


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A fit, from a file and a study, to channels with awkward names."""
    folder, clean = tmp_path_factory.mktemp("names"), event(0, duration=10, noise=0.02)
    signals = {"+ground": clean["ground"], **dict.fromkeys(NAMES, clean["roof"])}
    write_record(swaylab.Record(signals), folder / f"{STEM}.csv")
    channels = "".join(f'{json.dumps(name)}.frame = "absolute"\n' for name in NAMES)
    (folder / "study.toml").write_text(
        f'[structure]\nkind = "oscillator"\nmass = "1 kg"\n[channels]\n"+ground".at = "ground"\n{channels}'
        f'[records]\ntrain = ["{STEM}.csv"]\n'
    )
    swaylab.fit(folder / "study.toml", output=folder / "fit")
    return folder


def test_in_the_reports(folder):
    swaylab.modes(folder / f"{STEM}.csv", channels=NAMES, output=folder / "modes")
    for job in ("fit", "modes"):
        page = Page(folder / job / "report.html")
        assert set(NAMES) <= set(page.texts)
        assert any(f"{STEM}.csv" in text for text in page.texts)
        assert page.programs == 2  # Plotly's and the page's own


def test_in_every_table_and_back(folder):
    model, motion = folder / "fit" / "model.sway", folder / f"{STEM}.csv"
    simulate_files(model, [motion], folder / "runs", 1.0, None)
    swaylab.suite(model, [motion], output=folder / "runs")
    tables = sorted((folder / "runs").glob("*.csv"))
    assert [table.stem for table in tables] == [STEM, "peaks", "summary"]
    assert not [cell for table in tables for cell in cells(table) if is_formula(cell)]
    assert list(swaylab.read(tables[0]).signals) == NAMES
    assert all(f"'{STEM}" in cells(table) for table in tables[1:])
    assert Page(folder / "runs" / "report.html").programs == 2


@given(st.text("a1=+-@'\"<>,;|&#% ()[]é", min_size=1, max_size=8).map(str.strip).filter(bool))
def test_any_name_is_read_back(tmp_path_factory, name):
    path, values = tmp_path_factory.getbasetemp() / "named.csv", np.sin(np.arange(20))
    write_record(swaylab.Record.from_arrays({name: values}, 0.01, {name: "m"}), path)
    assert not any(map(is_formula, cells(path)))
    assert swaylab.read(path)[name].values == pytest.approx(values)

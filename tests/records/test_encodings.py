"""Names and units survive the encodings that files come in, and those that streams have."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from records import sample_files as files
from records.sample_files import saved

from swaylab.records.formats.source import Source
from swaylab.records.reading import read

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("rows", [2, 400])
def test_names_and_units_are_kept(tmp_path, encoding, rows):
    text = "t (s),Décalage (µm),Süd (m/s²)\r\n" + "".join(f"{n / 100},2,3\r\n" for n in range(rows))
    record = read(saved(tmp_path / "a.csv", text.encode(encoding)))
    assert (record["Décalage"].values[0], record["Süd"].quantity) == (2e-6, "acceleration")


def test_any_few_letters_come_back():
    random = np.random.default_rng(0)
    for _ in range(150):
        letters = "éÉàäÖßñçøµ²°±€\N{EN DASH}ab (),"
        name = "a".join(random.choice(list(letters), random.integers(1, 6)))
        text = name + "\n0,1" * random.integers(1, 99)
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
            assert Source("a.csv", text.encode(encoding)).text().read() == text


@pytest.mark.parametrize("name", ["a.AT2", "a.lvm", "a.ASC"])
def test_a_format_is_recognised_in_utf_16(tmp_path, name):
    text = files.as_bytes(files.WRITERS[name]()).decode()
    plain, wide = read(saved(tmp_path / name, text)), read(saved(tmp_path / "a.txt", text.encode("utf-16")))
    assert all(np.array_equal(wide[name].values, plain[name].values) for name in plain.signals)


@pytest.mark.parametrize(("encoding", "options"), [("cp1252", []), ("ascii", []), ("cp1252", ["--json"])])
def test_any_name_prints_to_a_narrow_stream(tmp_path, encoding, options):
    path = saved(tmp_path / "é屋.csv", "t (s),Décalage (µm),屋根 (g)\n0,1,2\n0.1,1,3\n".encode())
    run = subprocess.run(
        [sys.executable, "-m", "swaylab", "inspect", path, *options],
        env={**os.environ, "PYTHONIOENCODING": encoding},
        capture_output=True,
        check=True,
    )
    assert rb"\u5c4b\u6839" in run.stdout
    assert not options or json.loads(run.stdout)["channels"][0]["name"] == "Décalage"

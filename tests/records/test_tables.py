"""Tables as people save them, and those that swaylab writes."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from records.sample_files import saved

from swaylab.base.errors import InputError
from swaylab.records.reading import read
from swaylab.records.record import Record
from swaylab.records.writing import write_record, write_table

ROWS = [(0.0, 0.0, -1.5), (0.01, 1250.25, 0.5), (0.02, -3.0, 0.125), (0.03, 4.5, 2.0)]
BODY = "".join(f"{t},{a},{b}\n" for t, a, b in ROWS)
CLEAN = "time (s),ag (mm),roof (kN)\n" + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def timed(name, stamps):
    rows = (f"{stamp},{a},{b}\n" for stamp, (_, a, b) in zip(stamps, ROWS, strict=True))
    return f"{name},ag (mm),roof (kN)\n" + "".join(rows)


SAME = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "full width": CLEAN.replace("(s)", "\uff08s\uff09").replace("-1.5", "-\uff11.5"),
    "quoted": "".join(f'"{line}"\n' for line in CLEAN.replace(",", '","').splitlines()),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "single spaces": CLEAN.replace(",", " "),
    "padded": CLEAN.replace(",", " , "),
    "numpy": "# " + CLEAN.replace(",", " "),
    "decimal commas": EUROPEAN,
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "quoted decimal commas": "".join(f'"{line}"\n' for line in EUROPEAN.replace(";", '","').splitlines()),
    "grouped": EUROPEAN.replace("1250,", "1.250,"),
    "grouped in quotes": CLEAN.replace("1250.25", '"1,250.25"'),
    "declared": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Test 3, east wing\nOperator,7\n,,\n" + CLEAN,
    "padded title": "Test 3,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "comments": "# by hand\n" + CLEAN.replace("0.02,", "# pause\n0.02,") + "# end\n",
    "unit row": "Time,ag,roof\ns,mm,kN\n" + BODY,
    "bracketed unit row": "Time,ag,roof\n[s],[mm],[kN]\n" + BODY,
    "capitals": "TIME [SEC],ag [MM],roof [KN]\n" + BODY,
    "index": "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "remarks": CLEAN.replace("\n", ",ok\n").replace("(kN),ok", "(kN),state"),
    "milliseconds": timed("t (ms)", [0, 10, 20, 30]),
    "time_ms": timed("time_ms", [0, 10, 20, 30]),
    "epoch": timed("timestamp", [1764073296500 + 10 * n for n in range(4)]),
    "iso": timed("when", [f"2024-03-01T10:00:00.0{n}0Z" for n in range(4)]),
    "midnight": timed(
        "when", ["1/2/24 11:59:59.98 PM", "1/2/24 11:59:59.99 PM", "2/2/24 12:00:00 AM", "0:00:00.01"]
    ),
    "rate above": "Sample rate: 100 Hz\nag (mm),roof (kN)\n" + "".join(f"{a},{b}\n" for _, a, b in ROWS),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_of_a_table_reads_alike(tmp_path, form):
    record = read(saved(tmp_path / "a.csv", SAME[form]))
    assert list(record.signals) == ["ag", "roof"]
    assert record.dt == 0.01 and record["ag"].times is None
    assert record.stack(["ag", "roof"]) == pytest.approx(np.array(ROWS)[:, 1:] * [1e-3, 1e3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-3.0", "3.O"), "line 4, column 'ag': '3.O' is not a number"),
        (CLEAN.replace("-1.5", "oops"), "line 2, column 'roof'"),
        (CLEAN.replace(",0.125", ""), "line 4 has 2 cells"),
        (CLEAN.replace("0.5\n", "0,5\n"), "line 3 has 4 cells"),
        (CLEAN.replace("0.0,0.0", "#DIV/0!,0.0"), "line 2, column 'time'"),
        (CLEAN.replace("0.0,0.0", "about 0,0.0"), "line 2, column 'time'"),
        ("# " + CLEAN.replace("0.0,0.0", "about 0,0.0"), "line 2, column 'time'"),
        (CLEAN.replace("0.0,0.0", "Infinity,0.0"), "line 2: the time is missing"),
        (EUROPEAN.replace("1250,25", "1.250"), "line 3: '1.250' does not use the table's decimal mark"),
        ("t,a\n0 s,1\n1 s,2\n2 s,3\n", "hold a unit; move it"),
        (CLEAN + BODY, "line 6: time runs backwards"),
        (CLEAN.replace("0.02,", ","), "line 4: the time is missing"),
        (CLEAN.replace("(s)", "(ticks)"), "unknown unit of time"),
        ("1,250\n2,500\n3,125\n", "may be one number or two"),
        ("a\tb\n1,250\t2\n2,500\t3\n", "decimal comma or a thousands separator"),
        ("time,ag\n0,1\n", "fewer than two rows"),
        ("time,ag\n", "no table of numbers"),
        ("", "is empty"),
    ],
)
def test_a_bad_table_names_the_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path / "a.csv", text))


def test_a_fault_far_down_a_table_names_its_line(tmp_path):
    rows = [f"{n / 100},{n}" if n != 7000 else "70.0,x" for n in range(8000)]
    with pytest.raises(InputError, match="line 7002"):
        read(saved(tmp_path / "a.csv", "\n".join(["t,a", *rows])))


def test_no_step_or_unit_is_guessed(tmp_path):
    for text in (
        "time,acc_g\n0,1\n10,2\n20,1\n",
        "acc_g\n1\n2\n1\n",
        "t,acc_g\n45365.1,1\n45365.1001,2\n45365.1002,1",
    ):
        signal = read(saved(tmp_path / "a.csv", text))["acc_g"]
        assert (signal.dt, signal.unit, list(signal.values)) == (None, None, [1, 2, 1])


def test_a_files_step_wins(tmp_path):
    assert read(saved(tmp_path / "a.csv", CLEAN), dt=0.5).dt == 0.01


@pytest.mark.parametrize(("rate", "decimals"), [(256, 3), (256, 4), (300, 4), (512, 3), (51200, 6), (60, 2)])
def test_rounded_times_are_even(tmp_path, rate, decimals):
    rows = "".join(f"{n / rate:.{decimals}f},{n % 7}\n" for n in range(3000))
    signal = read(saved(tmp_path / "a.csv", "time (s),a\n" + rows))["a"]
    assert (signal.dt, signal.times) == (1 / rate, None)


def test_columns_with_no_header_are_named_by_position(tmp_path):
    record = read(saved(tmp_path / "a.txt", BODY))
    assert (list(record.signals), record.dt) == (["column1", "column2"], 0.01)
    assert list(read(saved(tmp_path / "b.txt", "0,5\n-0,012\n1,25\n"))["column0"].values) == [
        0.5,
        -0.012,
        1.25,
    ]


def test_a_repeated_name_picks_neither_column(tmp_path):
    assert list(read(saved(tmp_path / "a.csv", "t,a,a\n0,1,2\n0.1,3,4\n")).signals) == ["a#1", "a#2"]


HOSTILE = [
    "=1+1",
    "'=1",
    "-x",
    "@a",
    'a "b"',
    "a,b",
    "a;=1",
    "a\tb",
    "a\nb",
    "1",
    "time",
    "t",
    "a (b)",
    "屋根",
    "#",
    "x[2]",
]


@pytest.mark.parametrize("name", HOSTILE)
@pytest.mark.parametrize("unit", ["m", None])
def test_any_name_is_written_as_text_and_read_back(tmp_path, name, unit):
    values = np.array([0.1, -2e-9, np.pi])
    write_record(Record.from_arrays({name: values}, 0.01, {name: unit} if unit else None), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        assert not any(cell.startswith(tuple("=+-@")) for cell in next(csv.reader(file)))
    assert np.array_equal(read(tmp_path / "a.csv")[name].values, values)


@given(
    st.lists(st.floats(-1e30, 1e30), min_size=2, max_size=30),
    st.sampled_from([0.02, 1 / 256, 1 / 3, 2**14 / 1e7, 5.0]),
    st.sampled_from(["m", "m/s", "m/s2", "N", "m/m"]),
)
def test_written_records_lose_nothing(tmp_path_factory, values, dt, unit):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    write_record(Record.from_arrays({"a": values}, dt, {"a": unit}), path)
    signal = read(path)["a"]
    assert (list(signal.values), signal.unit, signal.times) == (values, unit, None)
    assert signal.dt == pytest.approx(dt, rel=1e-12)


def test_tables_guard_text_and_not_numbers(tmp_path):
    write_table(tmp_path / "a.csv", ["record", "peak"], [["=cmd()", np.float64(-1.5)], ["a,b", None]])
    assert (tmp_path / "a.csv").read_text() == 'record,peak\n\'=cmd(),-1.5\n"a,b",\n'

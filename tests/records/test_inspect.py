import json
import subprocess
import sys

from records import sample_files as files
from records.sample_files import saved


def test_json_has_si_peaks_and_null_for_the_unstated(tmp_path, command):
    path = saved(tmp_path / "a.csv", "a (cm),b,c (mV)\n-3,1,500\n2,nan,2\n1,-4,3\n")
    channels = json.loads(command("inspect", path, "--json").stdout)["channels"]
    keys = ("name", "samples", "dt", "quantity", "unit", "peak", "missing")
    assert [[channel[key] for key in keys] for channel in channels] == [
        ["a", 3, None, "displacement", "cm", 0.03, 0],
        ["b", 3, None, None, None, 4, 1],
        ["c", 3, None, None, "mV", 0.5, 0],
    ]


def test_bad_input_is_one_line_and_status_2(tmp_path, command):
    done = command("inspect", saved(tmp_path / "a.AT2", files.peer()[:500]))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "a.AT2" in done.stderr


def test_inspect_imports_nothing_heavy(tmp_path):
    saved(tmp_path / "a.AT2", files.peer())
    saved(tmp_path / "b.csv", files.table())
    script = (
        "import sys; from swaylab.cli.main import app; app(['inspect', '.'], standalone_mode=False);"
        "assert not {'jax', 'scipy.signal'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "acceleration" in done.stdout and "roof" in done.stdout


def test_a_peak_with_no_unit_is_not_passed_off_as_si(tmp_path, cli):
    rows = cli("inspect", saved(tmp_path / "a.csv", "a (cm),b\n-3,1\n2,5\n1,-4\n")).out.splitlines()
    assert [row.split()[0] for row in rows if "as stored" in row] == ["b"]

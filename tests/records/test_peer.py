"""AT2 files as other programs and people write them."""

import pytest
from records.sample_files import saved

from swaylab.base.errors import InputError
from swaylab.records.reading import read


def motion(tmp_path, unit="G", step=".005 SEC", closing="", count=3):
    text = f"A\nB\nACCELERATION IN UNITS OF {unit}\nNPTS= {count}, DT= {step}\n 1.0 -2.0\n 3.0\n{closing}"
    return read(saved(tmp_path / "a.AT2", text))["acceleration"]


@pytest.mark.parametrize("step", ["5.E-03", "5e-3 SEC", "0.5D-02", ".0050, FILTERED", "5 MSEC", "0,005 SEC"])
def test_the_step_is_read_whole(tmp_path, step):
    assert motion(tmp_path, step=step).dt == 0.005


@pytest.mark.parametrize(
    "unit",
    ["CM / SEC / SEC", "CM/SEC/SEC. FILTER POINTS: HP=0.1 Hz", "cm / s ^ 2", "CM PER SEC SQUARED", "GAL N-S"],
)
def test_the_unit_is_read_whole(tmp_path, unit):
    assert motion(tmp_path, unit).values == pytest.approx([0.01, -0.02, 0.03])


def test_a_unit_of_another_quantity_is_refused(tmp_path):
    with pytest.raises(InputError, match="gives acceleration in CM, a unit of displacement"):
        motion(tmp_path, "CM")


@pytest.mark.parametrize("closing", ["*** end of data ***\n", "END", "\n-----\nEnd of channel 1\n\x1a"])
def test_closing_words_are_passed_over(tmp_path, closing):
    assert len(motion(tmp_path, closing=closing).values) == 3
    with pytest.raises(InputError, match="announces 4 values and holds 3"):
        motion(tmp_path, closing=closing, count=4)

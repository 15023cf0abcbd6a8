import pytest
from berkeley_fit import figures

pytestmark = pytest.mark.slow


@pytest.mark.usefixtures("shared_data")
def test_simulate_on_the_agency_zip_repeats_a_fit_with_reversed_ground_sensors():
    hertz, r2, departure = figures("East")
    assert hertz[0] == pytest.approx(1.05, rel=0.02)
    assert min(r2) > 0.8
    assert departure < 0.01

import numpy as np

import swaylab
from swaylab.models.structural.story_figures import story_sections
from swaylab.solvers.response import Response

TIME = np.arange(0, 30, 0.01)


def response(*amplitudes):
    """Each story rings down about a lasting drift of a tenth of its amplitude, from a peak at the start."""
    drifts = [size * (0.1 + 0.9 * np.exp(-0.1 * TIME) * np.cos(9 * TIME)) for size in amplitudes]
    signals = {f"story.{n}.{key}": d for n, d in enumerate(drifts, 1) for key in ("drift", "force")}
    residuals = {f"story.{n}.drift": size / 10 for n, size in enumerate(amplitudes, 1)}
    return Response(swaylab.Record.from_arrays(signals, 0.01).signals, residuals=residuals)


def test_peak_and_residual_drift_by_story_and_by_record():
    building = swaylab.ShearBuilding(story=[{"height": 4.0}, {}])
    responses = {"first": response(0.04, 0.01), "second": response(0.02, -0.03)}
    drifts, loops = story_sections(building, responses, {}, per_unit_mass=False)
    *_, largest, listing = drifts.items
    assert largest.rows == [
        ["Story 2", "30.0", "3.0", None, None, "second"],
        ["Story 1", "40.0", "4.0", "1.00", "0.10", "first"],
    ]
    assert listing.items[0].rows[-1] == ["second", "Story 2", "30.0", "-3.0", None, None]
    assert [len(record.items) for record in loops.items] == [2, 2]

"""Assessing one earthquake. The truth comes from OpenSeesPy's matrices and exact solvers."""

import json
from dataclasses import replace

import numpy as np
import pytest
from assessed import given, imperial
from real_buildings import eccentric_building, frame_building, shear_building
from real_events import with_faults
from real_motions import DT, generated_motion, linear_response

import swaylab
from swaylab.methods.reconstruction.checks import interpolation
from swaylab.methods.reconstruction.floor_spectra import floor_spectra
from swaylab.records.signal import band_pass
from swaylab.runner.suites.intensity import spectral_acceleration

FLOORS = [3, 6]


@pytest.fixture(scope="module")
def case():
    return shear_building(1, "modal", stories=6)


@pytest.fixture(scope="module")
def event(case):
    return case.shake(np.pad(generated_motion(1), (0, 500)), floors=FLOORS, noise=0.02)


@pytest.fixture(scope="module")
def found(case, event):
    return swaylab.assess(*given(case, event), drift_limits=["0.01 mm", "5%"])


def covered(drifts, truth):
    return np.mean([x.low <= true <= x.high for x, true in zip(drifts, truth, strict=True)])


def test_unmeasured_stories_beat_interpolation_and_lie_in_their_bands(case, event, found):
    truth, u = event.peak_drifts(), event.displacements[:, np.subtract(FLOORS, 1), 0]
    line = np.abs(np.diff(u @ interpolation(case.heights, FLOORS, False).T, prepend=0)).max(axis=0)
    assert np.abs([x.value for x in found.drifts] - truth).max() < 0.6 * np.abs(line - truth).max()
    assert covered(found.drifts, truth) >= 5 / 6
    assert not any(x.measured for x in found.drifts) and not found.warnings
    assert [x.floor for x in found.accelerations if x.measured] == FLOORS
    true = np.abs(event.accelerations[..., 0]).max(axis=0)
    assert [x.value for x in found.accelerations] == pytest.approx(true, rel=0.15)


def test_checks_limits_frequency_and_the_next_sensor(case, found):
    assert [check.channel for check in found.checks] == ["floor3", "floor6"]
    assert found.checks[0].r2 > max(0.98, found.checks[0].interpolation_r2)
    assert {(x.limit, round(x.chance, 2)) for x in found.limits} == {("0.01 mm", 1.0), ("5%", 0.0)}
    assert np.median([x.value for x in found.frequencies]) == pytest.approx(case.frequencies[0], rel=0.02)
    assert found.next_sensors[0].floor not in FLOORS
    assert "story" in repr(found) and len(found.to_frame()) == 6 and found.plot().data


def test_it_passes_through_displacements_that_no_linear_model_explains(case, event):
    lean = 0.01 * np.clip(DT * np.arange(len(event.displacements)) - 8, 0, 1)
    signals = {f"floor{n}": event.displacements[:, n - 1, 0] + lean for n in (1, 6)}
    channels = {f"floor{n}": {"unit": "m", "at": n, "frame": "relative"} for n in (1, 6)}
    moved = replace(
        event,
        signals={"ground": event.signals["ground"], **signals},
        channels={"ground": event.channels["ground"], **channels},
    )
    found = swaylab.assess(*given(case, moved))
    assert found.floors["story.1.x.drift"].values == pytest.approx(signals["floor1"], abs=2e-5)
    assert found.drifts[0].measured and found.to_json()["corners_hz"] == {"x": None}


@pytest.mark.full_size
def test_a_building_that_softens_shows_it_before_and_after():
    """Two exact runs, of a stiff building in weak shaking and a soft one in strong, one after the other."""
    to_drift, parts = np.eye(3) - np.eye(3, k=-1), []
    for seed, peak, spring in ((0, 0.05, 1000.0), (1, 2.0, 490.0)):
        ground, stiffness = np.pad(generated_motion(seed, peak), (0, 600)), spring * to_drift.T @ to_drift
        parts.append(
            np.column_stack(
                [ground, linear_response(np.eye(3), 0.005 * stiffness, stiffness, np.ones((3, 1)), ground)[1]]
            )
        )
    signals = dict(zip(["ground", "floor1", "floor2", "floor3"], np.vstack(parts).T, strict=True))
    channels = {"ground": {"at": "ground"}, **{f"floor{n}": {"at": n, "frame": "absolute"} for n in (1, 3)}}
    record = swaylab.Record.from_arrays(signals, DT, dict.fromkeys(signals, "m/s2"))
    (own,) = swaylab.assess(swaylab.Building(stories=3, height="3 m"), record, channels).softening
    first = 0.445 / (2 * np.pi) * np.sqrt([1000.0, 490.0, 490.0])
    assert [own.before.value, own.during.value, own.after.value] == pytest.approx(first, rel=0.03)


def test_the_roof_alone_gives_wider_bands_and_a_warning(case, event, found):
    channels = {name: event.channels[name] for name in ("ground", "floor6")}
    alone = swaylab.assess(*given(case, replace(event, channels=channels)))
    assert [warning.code for warning in alone.warnings] == ["few-sensors"] and not alone.checks
    assert covered(alone.drifts, event.peak_drifts()) >= 5 / 6
    assert sum(x.high - x.low for x in alone.drifts) > sum(x.high - x.low for x in found.drifts)


@pytest.mark.parametrize("fault", ["dead", "clipped"])
def test_a_failed_floor_is_set_aside_and_a_failed_ground_refused(case, event, fault):
    def spoilt(name):
        limit = 0.3 * np.abs(event.signals[name]).max() * (fault == "clipped")
        return given(
            case, replace(event, signals={**event.signals, name: np.clip(event.signals[name], -limit, limit)})
        )

    found = swaylab.assess(*spoilt("floor3"))
    assert [(x.channel, x.fault) for x in found.sensors] == [("floor3", fault)]
    assert [x.floor for x in found.accelerations if x.measured] == [6]
    with pytest.raises(swaylab.InputError, match="ground"):
        swaylab.assess(*spoilt("ground"))


def test_a_reversed_sensor_is_put_right(case, event, found):
    turned = swaylab.assess(
        *given(case, replace(event, signals={**event.signals, "floor3": -event.signals["floor3"]}))
    )
    assert [x.fault for x in turned.sensors] == ["reversed"]
    assert turned.worst.value == pytest.approx(found.worst.value)


def test_a_gain_that_yielding_could_mimic_is_reported_and_kept(case, event):
    signals = {**event.signals, "ground": 0.5 * event.signals["ground"]}
    found = swaylab.assess(*given(case, replace(event, signals=signals)))
    assert ("ground", "gain", "left as it is") in [(x.channel, x.fault, x.action) for x in found.sensors]


def test_a_late_logger_is_put_right(case, event, found):
    late = with_faults(event, "logger-clock", 1)
    shifted = swaylab.assess(*given(case, late))
    assert [x.value for x in shifted.sensors] == pytest.approx([x["value"] for x in late.faults], abs=0.002)
    assert [x.value for x in shifted.drifts] == pytest.approx([x.value for x in found.drifts], rel=0.1)


def test_refusals_say_what_is_needed(case, event):
    building, record, channels = given(case, event)
    for change, message in (
        ({"ground": {"unit": "m/s2", "role": "reference"}}, 'at = "ground"'),
        ({"floor3": {"unit": "m/s2", "at": 9, "frame": "absolute"}}, "from 1 to 6"),
        ({"floor3": {"unit": "m/s2", "at": 3}}, "frame"),
        ({"ground": {**channels["ground"], "direction": "y"}}, "no direction has"),
    ):
        with pytest.raises(swaylab.InputError, match=message):
            swaylab.assess(building, record, channels | change)
    with pytest.raises(swaylab.InputError, match='kind = "building"'):
        swaylab.assess(swaylab.ShearBuilding(stories=6), record, channels)
    with pytest.raises(swaylab.InputError, match="slab"):
        swaylab.assess(swaylab.Building(stories=6, height="3 m", base="isolated"), record, channels)
    with pytest.raises(swaylab.InputError, match="too short"):
        swaylab.assess(building, record, channels, window=(5, 7))


def test_isolators_are_measured_from_their_slab():
    to_drift, ground = np.eye(4) - np.eye(4, k=-1), np.pad(generated_motion(2), (0, 1000))
    stiffness, damping = (to_drift.T * x @ to_drift for x in ([40.0, 2000, 1800, 1500], [4.0, 4, 4, 4]))
    u, a = linear_response(np.eye(4), damping, stiffness, np.ones((4, 1)), ground)
    signals = {"ground": ground, "slab": a[:, 0], "roof": a[:, 3]}
    channels = {
        "ground": {"at": "ground"},
        "slab": {"at": 0, "frame": "absolute"},
        "roof": {"at": 3, "frame": "absolute"},
    }
    record = swaylab.Record.from_arrays(signals, DT, dict.fromkeys(signals, "m/s2"))
    found = swaylab.assess(swaylab.Building(stories=3, height="3 m", base="isolated"), record, channels)
    assert found.isolators[0].value == pytest.approx(np.abs(u[:, 0]).max(), rel=0.15)
    assert found.displacements[-1].value == pytest.approx(np.abs(u[:, 3]).max(), rel=0.15)
    assert covered(found.drifts, np.abs(np.diff(u)).max(axis=0)) == 1


def test_spectra_match_the_suite_s():
    values = band_pass(generated_motion(0), DT, 0, 10)
    periods, spectra = floor_spectra(values[:, None], DT)
    assert spectra[::10, 0] == pytest.approx(
        [spectral_acceleration(values, DT, t) for t in periods[::10]], rel=0.03
    )


def test_its_files_and_its_page(case, event, tmp_path):
    building, record, channels = given(case, event)
    record = replace(record, name="<b>quake</b>")
    for _ in range(2):
        found = swaylab.assess(building, record, channels, drift_limits="1%", output=tmp_path)
    result, page = json.loads((tmp_path / "result.json").read_text()), (tmp_path / "report.html").read_text()
    assert result["drifts"][0]["value"] == found.drifts[0].value
    assert {"accelerations", "frequencies", "checks", "sensors", "warnings", "limits", "spectra"} <= set(
        result
    )
    floors = swaylab.read(tmp_path / "floors.csv")
    assert floors.peak("story.2.x.drift") == pytest.approx(found.drifts[1].value, rel=1e-5)
    assert np.all(floors["floor.2.x.acceleration.high"].values > floors["floor.2.x.acceleration"].values)
    assert "<b>quake" not in page and page.index("drifted most") < page.index(
        "does not say whether"
    ) < page.index("<svg viewBox")
    (tmp_path / "floors.csv").write_text("mine")
    with pytest.raises(swaylab.InputError, match="would be overwritten"):
        swaylab.assess(building, record, channels, output=tmp_path)


@pytest.mark.slow
@pytest.mark.full_size
def test_an_earlier_fit_of_every_floor_sharpens_it():
    case = frame_building(3, "frame", stories=5, soil=False, damaged=True)
    before, event = case.shake(generated_motion(0), noise=0.02), case.shake(generated_motion(1), floors=[5])
    fit, truth = swaylab.fit(*given(case, before)), event.peak_drifts()
    blind, informed = (
        np.abs([x.value for x in swaylab.assess(*given(case, event), model=model).drifts] - truth).max()
        for model in (None, fit)
    )
    assert informed < min(0.5 * blind, 0.08 * truth.max())


@pytest.mark.slow
def test_twist_and_the_edges():
    case = eccentric_building(0, stories=4)
    event = case.shake(generated_motion(0, components=2), noise=0.02)
    found, drifts = swaylab.assess(*given(case, event)), np.diff(event.displacements, axis=1, prepend=0)
    edges = (np.abs(drifts[..., 1]) + case.plan[0] / 2 * np.abs(drifts[..., 2])).max(axis=0)
    assert [x.edge for x in found.drifts if x.direction == "y"] == pytest.approx(
        edges, abs=0.15 * edges.max()
    )
    assert found.twists[-1].value == pytest.approx(np.abs(event.displacements[:, -1, 2]).max(), rel=0.1)
    assert covered(found.drifts, [*event.peak_drifts("x"), *event.peak_drifts("y")]) >= 0.75


@pytest.mark.slow
@pytest.mark.full_size
def test_imperial_county(shared_data):
    found = swaylab.assess(*imperial())
    assert (found.worst.story, found.worst.direction) == (1, "x") and 0.078 < found.worst.value < 0.098
    assert found.drifts[6].edge_side == "+x" and found.drifts[6].edge > 1.2 * found.drifts[6].value
    assert [own.after.value for own in found.softening] == pytest.approx([0.66, 1.08], rel=0.05)

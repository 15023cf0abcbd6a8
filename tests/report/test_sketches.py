"""Mode shapes drawn on the structure."""

import numpy as np
import pytest
from ambient import ambient

import swaylab
from swaylab import Channel
from swaylab.report.wireframes import wireframe


def test_rigid_floors_follow_their_sensors_and_the_others_lie_between():
    building = swaylab.Building(stories=3, height=["6 m", "3 m", "3 m"], plan=["20 m", "10 m"])
    channels = [
        Channel(at=3, direction="-x"),
        Channel(at=3, direction="y", plan=["10 m", "0 m"]),
        Channel(at=3, direction="90 deg", plan=["-10 m", "0 m"]),
    ]
    # Sways of 0.2 and 0.5, and a twist of 0.05 rad.
    frame = wireframe(building, channels, [-0.2, 1, 0])
    base, first, _, roof = frame.lines[:4]
    x, y, z = roof.points.T
    assert (x.max(), y.max(), z.max()) == (10, 5, 12)
    assert roof.motion == pytest.approx(np.c_[0.2 - 0.05 * y, 0.5 + 0.05 * x, 0 * z], abs=1e-3)
    assert first.motion == pytest.approx(roof.motion / 2, abs=1e-3)
    assert not base.motion.any()


def test_one_sensor_off_centre_shows_sway_and_not_twist():
    channels = [Channel(at=n, direction="y", plan=["10 m", "0 m"]) for n in (1, 2)]
    assert wireframe(None, channels, [0.5, 1]).lines[2].motion[:, 1] == pytest.approx([1] * 5, abs=0.02)


def test_a_beam_is_held_at_its_ends():
    (line,) = wireframe(swaylab.Beam(length="30 m"), [Channel(at="20 m"), Channel(at="10 m")], [-1, 1]).lines
    assert line.points[:, 0].tolist() == [0, 10, 20, 30]
    assert line.motion[:, 2].tolist() == [0, 1, -1, 0]


def test_channels_with_no_place_are_not_drawn():
    assert wireframe(None, [Channel(), Channel(at=2), Channel(at=1, of="story")], [1, 1, 1]) is None


@pytest.mark.slow
def test_the_shapes_move_until_they_are_clicked(chromium, tmp_path):
    values = ambient(0, [2, 6], [[0.5, 1], [1, -0.5]], duration=100, dt=0.05)
    np.savetxt(tmp_path / "a.csv", values, delimiter=",", header="first,roof", comments="")
    study = '[channels]\nfirst.at = 1\nroof.at = 2\n[records]\ndt = "0.05 s"\ntrain = "a.csv"'
    (tmp_path / "study.toml").write_text(study)
    swaylab.modes(tmp_path / "study.toml", output=tmp_path / "out")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=chromium).new_page()
        tab.goto((tmp_path / "out" / "report.html").as_uri())
        assert tab.locator(".sketch").count() == 2
        left = "document.querySelector('.sketch .dots').getBBox().x"
        tab.wait_for_function(f"() => Math.abs({left} - {tab.evaluate(left)}) > 1")
        tab.locator(".sketch svg").first.click()
        assert tab.evaluate(
            "[...document.querySelectorAll('.sketch svg')].every((s) => s.animationsPaused())"
        )

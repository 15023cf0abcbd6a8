"""Comparisons in which masses and form are in common. The frames are OpenSeesPy's."""

from dataclasses import replace

import numpy as np
import pytest
from real_buildings import frame_building
from real_motions import generated_motion

import swaylab
from swaylab.mechanics.state_space import StateSpace
from swaylab.records.writing import write_table
from swaylab.scoring.damage.stand_in import transfer_functions


def test_transfer_functions_and_their_changes_match_direct_solutions():
    stiffness = np.array([2e6, 2e6 + 1, 2e6]), np.array([1e6, 1e6, 1e6 + 1])
    building = swaylab.ShearBuilding(stories=2, mass=1000, stiffness=1e6, damping=[900, 300])
    channels = building.default_inputs() | building.default_outputs()
    lanes = building.with_values({f"story.{n}.stiffness": k for n, k in enumerate(stiffness, 1)})
    systems, s = StateSpace.of(lanes.system(channels, 3), 3), 1j * np.linspace(1, 80, 9)
    direct = np.array(
        [
            c @ np.linalg.solve(s[:, None, None] * np.eye(4) - a, b[None]) + d
            for a, b, c, d, _ in zip(*systems, strict=True)
        ]
    )
    response, changes = transfer_functions(systems, s)
    assert response == pytest.approx(direct[0], rel=1e-8)
    assert changes == pytest.approx(direct[1:] - direct[0], rel=1e-3)


def frame(damaged=False):
    return frame_building(102, "frame", stories=5, soil=False, damaged=damaged)


def fitted(kind, case, seed, floors=None, heavier=1.0):
    event = case.shake(generated_motion(seed), seed, floors)
    structure = kind(
        stories=case.stories, height=case.heights.tolist(), mass=(heavier * case.masses).tolist()
    )
    return swaylab.fit(structure, event.record, event.channels).model


def starred(found):
    return [name for name, change in found.changes.items() if change.significant]


@pytest.fixture(scope="module")
def before():
    return fitted(swaylab.Building, frame(), 1)


@pytest.mark.slow
def test_weakened_columns_are_found_in_their_story_alone(before, tmp_path):
    case = frame(damaged=True)
    after, name = fitted(swaylab.Building, case, 2), f"story.{case.damaged_story}.x.stiffness"
    found = swaylab.compare(before, after)
    assert starred(found) == [name] and -0.4 < found.changes[name].value < -0.15
    assert len(found.common) == 5 and not found.groups and not found.warnings

    backwards = swaylab.compare(after, before).changes[name]
    assert (1 + backwards.value) * (1 + found.changes[name].value) == pytest.approx(1)
    swaylab.save(after, tmp_path / "after.sway")
    assert swaylab.compare(before, tmp_path / "after.sway").changes[name].value == pytest.approx(
        found.changes[name].value, abs=1e-4
    )


@pytest.mark.slow
def test_shared_errors_cancel_in_an_undamaged_frame(before):
    after = fitted(swaylab.Building, frame(), 2)
    found = swaylab.compare(before, after)
    assert not starred(found) and all(abs(change.value) < 0.03 for change in found.changes.values())

    alone = swaylab.compare(before, replace(after, uncertainty=replace(after.uncertainty, weights={})))
    assert "in common" in alone.warnings[0].message
    widths = [[c.changes[name].high - c.changes[name].low for name in found.changes] for c in (found, alone)]
    assert 2 * np.mean(widths[0]) < np.mean(widths[1])


@pytest.mark.slow
def test_another_stated_mass_is_not_taken_as_common(before):
    found = swaylab.compare(before, fitted(swaylab.Building, frame(), 2, heavier=1.2))
    assert not found.common and "total masses differ" in found.warnings[-1].message


@pytest.mark.slow
@pytest.mark.parametrize("kind", [swaylab.Building, swaylab.ShearBuilding])
@pytest.mark.full_size
def test_a_refit_with_few_sensors_finds_the_stories_between_them(kind, tmp_path):
    floors, case = (2, 5), frame(damaged=True)
    earlier = fitted(kind, frame(), 1, floors)
    swaylab.save(earlier, tmp_path / "model.sway")
    signals = case.shake(generated_motion(2), 2, floors).signals
    rows = np.column_stack([0.01 * np.arange(len(signals["ground"])), *signals.values()])
    write_table(tmp_path / "after.csv", ["time (s)", *(f"{name} (m/s2)" for name in signals)], rows.tolist())
    channels = "".join(f'floor{at} = {{ at = {at}, frame = "absolute" }}\n' for at in floors)
    (tmp_path / "after.toml").write_text(
        '[structure]\nfrom = "model.sway"\nrefit = "stiffness"\n'
        f'[channels]\nground.at = "ground"\n{channels}[records]\ntrain = "after.csv"'
    )
    groups = swaylab.compare(earlier, swaylab.fit(tmp_path / "after.toml")).groups
    assert [group.stories for group in groups] == [[1, 2], [3, 4, 5]]
    for group in groups:
        assert group.value < -0.05 if case.damaged_story in group.stories else not group.significant

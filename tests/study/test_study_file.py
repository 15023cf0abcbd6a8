"""Mistakes in a study get one line with the file, the place and the remedy."""

import pytest
from buildings import STUDY, write_study

import swaylab
from swaylab.study.study import read_study

MASSES = 'mass = ["3 t", "2 t"]'


@pytest.mark.parametrize(
    "old, new, message",
    [
        (MASSES, 'mas = "3 t"', "'mas'; did you mean 'mass'"),
        (MASSES, "mass = 3000", 'story.1.mass: 3000 needs its unit, as in "3000 kg"'),
        (MASSES, 'mass = "3 stone"', "stone"),
        (MASSES, 'mass = "3 kN"', "story.1.mass"),
        (MASSES, 'mass = "-3 t"', "greater than zero"),
        (MASSES, 'mass = ["3 t"]', "1 values for 2 stories"),
        (MASSES, "mass = 3 t", "not valid TOML"),
        (MASSES, f'{MASSES}\nyield_force = "1 kN"', "a linear spring has no yield_force"),
        (MASSES, f'{MASSES}\nspring = "boucwen"', "did you mean 'bouc-wen'"),
        (MASSES, f"{MASSES}\np_delta = true", "needs a height"),
        (MASSES, f'{MASSES}\nstiffness = {{ min = "2 N/m", max = "1 N/m" }}', "min must be below max"),
        ("stories = 2", "stories = 100000", "from 1 to 200"),
        ('"shear-building"', '"shear-buliding"', "shear-building"),
        ("at = 2", "at = 3", "channels.roof: there is no floor 3"),
        ("at = 2", 'at = 2\nfrom = "top"', "top"),
        ('at = 2\nframe = "absolute"', "at = 2", "give frame"),
        ("[records]", "[record]", "did you mean 'records'"),
        ('"quake-0.csv"', '"missing/*.csv"', "missing"),
        ('"quake-1.csv"', '"./quake-0.csv"', "overlaps the training record"),
        ("[records]", '[method]\nname = "gray-box"\n[records]', "did you mean 'grey-box'"),
        ("[records]", "[method]\nepochs = 3\n[records]", "unrecognised key 'epochs'"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    study = write_study(tmp_path, STUDY.replace(old, new))
    with pytest.raises(swaylab.InputError) as raised:
        swaylab.fit(study, output=tmp_path / "out")
    assert message in str(raised.value)
    assert str(raised.value).startswith(str(study))
    assert "\n" not in str(raised.value)
    assert not (tmp_path / "out").exists()


def test_a_study_saved_on_windows_reads_the_same(tmp_path):
    clean = read_study(write_study(tmp_path))
    (tmp_path / "study.toml").write_text(STUDY, "utf-8-sig", newline="\r\n")
    assert read_study(tmp_path / "study.toml") == clean


def test_the_letter_case_of_a_choice_does_not_matter(tmp_path):
    study = STUDY + 'interpolation = "hold"\n[method]\nname = "grey-box"\n'
    clean = read_study(write_study(tmp_path, study))
    for word in ("shear-building", "ground", "absolute", "hold", "grey-box"):
        study = study.replace(f'"{word}"', f'"{word.title()}"')
    assert read_study(write_study(tmp_path, study)) == clean


def test_stories_may_be_listed_one_by_one(tmp_path):
    listed = STUDY.replace(
        f"stories = 2\n{MASSES}", '[[structure.story]]\nmass = "3000 kg"\n[[structure.story]]\nmass = "2 t"'
    )
    assert read_study(write_study(tmp_path, listed)).structure == read_study(write_study(tmp_path)).structure


def test_a_simulation_names_the_unknowns(tmp_path):
    with pytest.raises(swaylab.InputError, match=r"story\.1\.stiffness"):
        swaylab.simulate(write_study(tmp_path), tmp_path / "quake-0.csv")


def test_a_place_on_a_beam_needs_its_unit_in_a_study(tmp_path):
    study = tmp_path / "beam.toml"
    study.write_text('[structure]\nkind = "beam"\nlength = "30 m"\n[channels.a]\nat = 12\n')
    with pytest.raises(swaylab.InputError, match='as in "12 m"'):
        swaylab.simulate(study, duration=1)

import io
import json
import zipfile

import numpy as np
import pytest
from buildings import DAMPING, MASS, STIFFNESS

import swaylab
from swaylab.records.channels import RecordOptions
from swaylab.study.loading import known_model

BUILDING = swaylab.ShearBuilding(stories=2, mass=MASS, stiffness=STIFFNESS, damping=DAMPING)


@pytest.fixture
def saved(tmp_path):
    swaylab.save(known_model(BUILDING, {}, RecordOptions()), tmp_path / "model.sway")
    return tmp_path / "model.sway"


def replace_member(path, name, content):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, data in {**members, name: content}.items():
            archive.writestr(member, data)


def test_a_model_comes_back_whole(saved):
    assert swaylab.load(saved).structure == BUILDING


def test_a_file_cut_short_or_spoilt_is_refused_or_whole(saved):
    whole, random = saved.read_bytes(), np.random.default_rng(0)
    for length in random.integers(0, len(whole), 20):
        saved.write_bytes(whole[:length])
        with pytest.raises(swaylab.InputError, match="damaged, cut short"):
            swaylab.load(saved)
    for place in random.integers(0, len(whole), 200):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            model = swaylab.load(saved)
        except swaylab.InputError:
            continue
        assert model.structure == BUILDING


def test_a_newer_format_is_refused(saved):
    replace_member(saved, "manifest.json", json.dumps({"format_version": 99}))
    with pytest.raises(swaylab.InputError, match=r"format version 99.*upgrade swaylab"):
        swaylab.load(saved)


def test_an_array_of_objects_is_refused(saved):
    np.save(buffer := io.BytesIO(), np.array([{"a": 1}]), allow_pickle=True)
    replace_member(saved, "covariance.npy", buffer.getvalue())
    with pytest.raises(swaylab.InputError, match="only numbers"):
        swaylab.load(saved)


def test_an_array_that_announces_more_than_it_holds_is_refused(saved):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    replace_member(saved, "covariance.npy", buffer.getvalue())
    with pytest.raises(swaylab.InputError, match="larger than its contents"):
        swaylab.load(saved)


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr("swaylab.models.container.MAX_UNPACKED_BYTES", 10**6)
    replace_member(saved, "padding.npy", bytes(2 * 10**6))
    with pytest.raises(swaylab.InputError, match="unpacks to over 1 MB"):
        swaylab.load(saved)

"""Matrices from files, and what is refused."""

import numpy as np
import pytest
from scipy import io, sparse

import swaylab
from swaylab import Channel, InputError, Matrices, Part

K = np.array([[3.0, -1, 0], [-1, 2, -1], [0, -1, 1]])
TOP = np.array([[0.0, 0, 0], [0, 1, -1], [0, -1, 1]])
WRITERS = {
    "dense.mtx": lambda path: io.mmwrite(path, K),
    "sparse.mtx": lambda path: io.mmwrite(path, sparse.coo_array(K), symmetry="symmetric"),
    "k.csv": lambda path: np.savetxt(path, K, delimiter=","),
    "k.npy": lambda path: np.save(path, K),
    "dense.npz": lambda path: np.savez(path, K),
    "sparse.npz": lambda path: sparse.save_npz(path, sparse.csr_array(K)),
    "k.mat": lambda path: io.savemat(path, {"K": sparse.csc_array(K)}),
}


def saved(folder, name, values):
    np.save(folder / name, values)
    return {"unit": "N/m", "file": folder / name}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_matrix_in_si(name, tmp_path):
    WRITERS[name](tmp_path / name)
    model = Matrices(mass_matrix=[1, 1, 1], stiffness_matrix={"unit": "kN/m", "file": tmp_path / name})
    np.testing.assert_array_equal(model.stiffness_matrix, 1e3 * K)


def test_a_file_of_several_arrays_needs_its_variable(tmp_path):
    io.savemat(tmp_path / "m.mat", {"K": K, "top": TOP})
    given = {"unit": "N/m", "file": tmp_path / "m.mat"}
    with pytest.raises(InputError, match=r"m\.mat needs variable.*K, top"):
        Matrices(mass_matrix=[1, 1, 1], stiffness_matrix=given)
    np.testing.assert_array_equal(
        Matrices(mass_matrix=[1, 1, 1], stiffness_matrix={**given, "variable": "K"}).stiffness_matrix, K
    )


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (K[:2], "square"),
        (K + np.eye(3, k=1) / 2, "symmetric; check row"),
        (np.triu(K), "one triangle"),
        (np.eye(4), "has 4 rows"),
        (-K, "positive"),
        (K * np.nan, "finite"),
        (K * 1j, "real"),
    ],
)
def test_a_bad_matrix_is_named_with_its_cause(values, cause, tmp_path):
    with pytest.raises(InputError, match=rf"bad\.npy.*{cause}"):
        Matrices(mass_matrix=[1, 1, 1], stiffness_matrix=saved(tmp_path, "bad.npy", values))


@pytest.mark.parametrize("name", ["a.mtx", "a.csv", "a.npy", "a.npz", "a.mat"])
def test_a_damaged_file_is_named(name, tmp_path):
    (tmp_path / name).write_text("not a matrix\n" * 20)
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        Matrices(mass_matrix=[1], stiffness_matrix={"unit": "N/m", "file": tmp_path / name})


@pytest.mark.parametrize(
    ("share", "cause"), [(1.2 * TOP, "exceeds the whole"), (np.eye(2), "has 2 rows"), (-TOP, "signs")]
)
def test_a_part_must_be_a_share(share, cause, tmp_path):
    part = Part(name="top", stiffness_matrix=saved(tmp_path, "top.npy", share))
    with pytest.raises(InputError, match=rf"part\.top.*top\.npy.*{cause}"):
        Matrices(mass_matrix=[1, 1, 1], stiffness_matrix=K, part=[part])


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ({"at": 4}, "no degree of freedom 4"),
        ({"dofs": [0]}, "no degree of freedom 0"),
        ({}, "on no degree of freedom"),
        ({"dofs": [1, 2]}, "give weights"),
    ],
)
def test_a_sensor_must_be_on_a_freedom(place, cause):
    model = Matrices(mass_matrix=[1, 1, 1], stiffness_matrix=K, part=[Part(name="top", stiffness_matrix=TOP)])
    with pytest.raises(InputError, match=f"channels.a: .*{cause}"):
        swaylab.fit(model, channels={"a": Channel(**place)}, modes={"frequency (Hz)": [0.1], "a": [1]})

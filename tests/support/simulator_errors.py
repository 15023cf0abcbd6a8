"""The simulator's errors against the textbook and against OpenSeesPy."""

import numpy as np
from references import DATA, opensees_building

import swaylab

EL_CENTRO = DATA / "el-centro-1940" / "elcentro_chopra.csv"
TEXTBOOK_INCHES = {0.5: 2.674, 1.0: 5.966, 2.0: 7.465}


def spectrum_error(period):
    omega = 2 * np.pi / period
    response = swaylab.simulate(
        swaylab.Oscillator(mass=1, stiffness=omega**2, damping=0.04 * omega), EL_CENTRO
    )
    return np.abs(response["displacement"].values).max() / 0.0254 / TEXTBOOK_INCHES[period] - 1


def drift_error(spring, stories, ground, dt, substeps=40):
    """The largest error in any story's peak drift, and the largest ductility."""
    mass, taper = np.full(stories, 2e4), np.linspace(1, 0.5, stories)
    stiffness, yield_force = 1e7 * stories * taper, 1.2 * mass.sum() * taper
    theirs, _ = opensees_building(spring, mass, stiffness, yield_force, 0.03, ground, dt, substeps=substeps)
    building = swaylab.ShearBuilding(
        stories=stories,
        mass=mass,
        spring=spring,
        stiffness=stiffness,
        yield_force=yield_force,
        hardening=0.1,
        damping_model={"kind": "rayleigh", "ratio": 0.03},
    )
    response = swaylab.simulate(building, swaylab.Record.from_arrays({"ag": ground}, dt, {"ag": "m/s2"}))
    ours = np.abs(response.stack(f"story.{n + 1}.drift" for n in range(stories))).max(axis=0)
    peaks = np.abs(theirs).max(axis=0)
    return np.abs(ours / peaks - 1).max(), (peaks * stiffness / yield_force).max()

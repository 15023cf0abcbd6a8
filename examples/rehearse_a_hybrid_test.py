"""Rehearse a hybrid test of a brace, and see what an actuator's delay does with and without compensation."""

import numpy as np

import swaylab

time = np.arange(0, 8, 0.005)
sweep = 1.5 * np.sin(np.pi * time / 8) ** 2 * np.sin(2 * np.pi * (time + 0.3 * time**2))
motion = swaylab.Record.from_arrays({"ground": sweep}, dt=0.005, units={"ground": "m/s2"})

frame = swaylab.Oscillator(mass="1750 t", damping="1.77 kN s/mm", stiffness="112 kN/mm")
brace = swaylab.Specimen(stiffness="46.76 kN/mm", angle="21.8 deg", length_scale=25)


def rehearse(compensator):
    actuator = swaylab.Actuator(
        stroke="25.4 mm", delay="14 ms", expected_delay="14 ms", compensator=compensator
    )
    setup = swaylab.Setup(structure=frame, specimen=brace, actuator=actuator, loop=swaylab.Loop(dt="4 ms"))
    return swaylab.hybrid_test(setup, motion)


plain, compensated = rehearse("none"), rehearse("ats")

if __name__ == "__main__":
    print("Without compensation,", plain.stop)
    error, lag = compensated.errors["nrmse"], compensated.criteria["J1"]
    print(f"With ATS the error is {error:.2f}%, and the lag {lag:.2f} ms")

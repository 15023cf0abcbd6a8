"""Weigh a 20 t axle from one noisy displacement sensor, and see the motion where there is no sensor."""

import numpy as np

from swaylab import Beam, Channel, Pinn, Record, fit, simulate

span = {
    "length": "30 m",
    "mass_per_length": "12 t/m",
    "bending_stiffness": "6.303e10 N m^2",
    "damping_ratio": 0.02,
}
sensor = {"midspan": Channel(quantity="displacement", at="15 m")}

# An artificial record. A measured one would come from `swaylab.read`.
truck = {"speed": "25 m/s", "entry_time": "0.3 s", "axle": [{"mass": "20 t"}]}
exact = simulate(Beam(**span, modes=6, load=truck), channels=sensor, duration=2.5, dt=0.005)["midspan"].values
noisy = exact + 0.02 * exact.std() * np.random.default_rng(0).normal(size=len(exact))
record = Record.from_arrays({"midspan": noisy}, dt=0.005, units={"midspan": "m"})

# An empty load is one axle whose mass, speed and entry time are all unknown.
result = fit(Beam(**span, load={}), record, sensor, method=Pinn())
mass, speed = result.parameters["load.total_mass"], result.parameters["load.speed"]
quarter = result.model.network_motion({"quarter": Channel(quantity="displacement", at="7.5 m")})["quarter"]

if __name__ == "__main__":
    print(f"mass   {mass.value:.0f} kg, from {mass.low:.0f} to {mass.high:.0f}")
    print(f"speed  {speed.value:.2f} m/s, from {speed.low:.2f} to {speed.high:.2f}")
    print(f"largest deflection at the quarter point  {-1000 * quarter.values.min():.2f} mm")

"""Springs, structures and the simulator."""

"""Signals with their units and time steps, and the files they come in. No JAX here."""

"""Advancing a system through time."""

"""Hybrid tests: a computed structure in a loop with a specimen."""

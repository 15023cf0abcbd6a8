"""Identify a structure from its vibration records, and predict its response to other shaking."""

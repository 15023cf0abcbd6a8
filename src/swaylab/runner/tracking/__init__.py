"""Modes over many records: identify each, follow the modes, learn what is normal, and raise alarms."""

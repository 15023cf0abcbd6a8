"""Every floor of a building in one earthquake, from sensors on a few."""

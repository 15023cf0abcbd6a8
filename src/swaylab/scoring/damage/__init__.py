"""What changed in a building's stories between two fits, and which changes chance cannot explain."""

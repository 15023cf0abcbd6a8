"""The published methods, as their authors describe them."""

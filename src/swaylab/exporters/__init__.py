"""Models as scripts for other programs."""

"""Springs and structures, and the systems that they assemble into."""

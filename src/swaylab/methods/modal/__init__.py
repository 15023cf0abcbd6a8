"""Modal identification from inputs and outputs, by variable projection."""

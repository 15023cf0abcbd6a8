"""One small reader a format. Each has `matches(source)` and `read(source) -> Record`."""

from swaylab.records.formats import mat, npz, peer, table

# The first that matches reads the file.
FORMATS = (npz, mat, peer, table)

"""One small reader a format. Each has `matches(source)` and `read(source) -> Record`."""

from swaylab.records.formats import (
    cosmos,
    csmip,
    esm,
    hdf5,
    knet,
    lvm,
    mat,
    mseed,
    npz,
    peer,
    sac,
    smc,
    table,
    tdms,
    uff,
    xlsx,
)

# The first that matches reads the file.
FORMATS = (npz, xlsx, hdf5, mat, tdms, mseed, sac, lvm, cosmos, csmip, smc, knet, esm, uff, peer, table)

"""The OpenFresco wire protocol, from both ends."""

"""Rough values read from the records by spectra and matched filters, for a fit to begin from."""

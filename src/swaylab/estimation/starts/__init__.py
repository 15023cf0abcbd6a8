"""Where a fit begins, found from the records alone."""

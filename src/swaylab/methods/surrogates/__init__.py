"""Networks that stand in for the numerical substructure of a hybrid test."""

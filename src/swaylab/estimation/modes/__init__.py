"""Measured modes as data: their likelihood, their scatter, and the error of the model that they show."""

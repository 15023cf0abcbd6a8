"""Optimisers, intervals and scores, shared by every method."""

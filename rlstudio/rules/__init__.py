"""Targets from value arrays. A rule never sees a model."""

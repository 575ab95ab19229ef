"""Runs: an experiment that advances, changes, and goes back. No clock, no thread."""

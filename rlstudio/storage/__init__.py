"""Experiment files, presets, run archives and exports."""

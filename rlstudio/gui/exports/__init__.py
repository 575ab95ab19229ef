"""Exports that need Qt, and the commands that start any export from the window."""

"""Editors for users' own grids and MDPs."""

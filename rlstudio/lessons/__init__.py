"""Lessons as data, the work that students do in them, and its marking."""

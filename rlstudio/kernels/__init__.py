"""Compilation, and the parts that compiled code and Python share."""

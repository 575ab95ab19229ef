"""Memories of past transitions."""

"""Supervised learning on the same networks: fitting, stepping through, and depth. No Qt."""

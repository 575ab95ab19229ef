"""Draws the worlds with QPainter, in the window or off screen."""

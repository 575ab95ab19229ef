"""The environments that agents act in."""

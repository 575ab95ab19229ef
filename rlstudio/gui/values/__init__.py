"""The Values tab: a map of a continuous world, a table of a finite one, and few weights."""

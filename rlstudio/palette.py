"""The colours on white that the window's light theme and printed figures share."""

# After Okabe and Ito's palette, which colour-blind readers can tell apart.
SERIES = ("#2f6fde", "#e08a00", "#009e73", "#c7619c", "#3aa8e0", "#d55e00", "#7a5cd6", "#8a8000")
INK, MUTED = "#1a1f2e", "#5c6678"

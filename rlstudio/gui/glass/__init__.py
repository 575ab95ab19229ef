"""The glass box: each update, the truth, the timeline, races and findings."""

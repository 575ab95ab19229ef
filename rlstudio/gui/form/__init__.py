"""The settings form, generated from the declarations in `rlstudio.experiment`."""

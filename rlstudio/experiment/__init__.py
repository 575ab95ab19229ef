"""The validated settings of an experiment. Nothing here imports numba, torch or Qt."""

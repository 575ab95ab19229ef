"""Results in other programs' formats: figures, data, reports, weights and scripts."""

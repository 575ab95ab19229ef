"""Many runs at once: sweeps, their execution and their statistics."""

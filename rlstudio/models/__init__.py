"""What holds the values: numbers in, numbers out, and no knowledge of RL."""

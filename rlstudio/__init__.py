"""RL Studio: watch, steer and understand reinforcement learning."""

__version__ = "0.1.0"

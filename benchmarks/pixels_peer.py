"""Stable-Baselines3's CnnPolicy on Pong, for this many steps. Prints steps per second."""

import sys
import time

import ale_py
import gymnasium
import torch
from stable_baselines3 import DQN

torch.set_num_threads(1)
gymnasium.register_envs(ale_py)
game = gymnasium.make("ALE/Pong-v5", frameskip=1, obs_type="grayscale")
model = DQN(
    "CnnPolicy",
    gymnasium.wrappers.FrameStackObservation(gymnasium.wrappers.AtariPreprocessing(game), 4),
    buffer_size=100_000,
    learning_starts=100,
    batch_size=32,
    train_freq=4,
    target_update_interval=1000,
    exploration_initial_eps=0.1,
    exploration_final_eps=0.1,
    device="cpu",
    seed=0,
)
model.learn(200)
start, steps = time.perf_counter(), int(sys.argv[1])
model.learn(steps, reset_num_timesteps=False)
print(round(steps / (time.perf_counter() - start), 1))

"""What a policy gradient's step cannot do without: a softmax of four preferences, and its entropy.

Each softmax waits for the one before, as a step's does for the update before it.
"""

import math
import time

import numpy as np
from measure import pin_to_one_core

import rlstudio
from rlstudio.kernels.arrays import Doubles2
from rlstudio.kernels.compiler import kernel

TURNS = 10**6


@kernel
def softmaxes(preferences: Doubles2) -> float:
    last = 0.0
    for turn in range(TURNS):
        total = 0.0
        for preference in preferences[turn % 64]:
            total += math.exp(preference + 1e-30 * last)
        last = math.log(total) + 1.0 / total
    return last


if __name__ == "__main__":
    pin_to_one_core()
    rows = np.random.default_rng(0).random((64, 4))
    run = rlstudio.load("maze-q-learning", {"evaluation": None})
    jobs = {"softmax": lambda: softmaxes(rows), "Q-learning's step": lambda: run.advance(TURNS)}
    for name, job in jobs.items():
        seconds = []
        for _ in range(5):
            start = time.thread_time()
            job()
            seconds.append(time.thread_time() - start)
        print(f"{name:20}{1e9 * min(seconds) / TURNS:6.0f} ns")

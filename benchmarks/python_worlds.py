"""Tabular Q-learning in light Python worlds, beside a bare loop over `gymnasium.make`."""

import random
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from measure import pin_to_one_core

import rlstudio
from rlstudio.engine.timeline import NEVER
from rlstudio.experiment.experiment import Experiment
from rlstudio.worlds.world import World

STEPS, REPEATS = 200_000, 5


class Room(gymnasium.Env):
    """Walk to the far corner of a 10 by 10 room."""

    observation_space: spaces.Space = spaces.Discrete(100)
    action_space = spaces.Discrete(4)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self.row = self.column = 0
        return self.look(), {}

    def look(self) -> Any:
        return 10 * self.row + self.column

    def step(self, action: int) -> Any:
        down, right = ((-1, 0), (1, 0), (0, -1), (0, 1))[action]
        self.row = min(max(self.row + down, 0), 9)
        self.column = min(max(self.column + right, 0), 9)
        return self.look(), -1.0, self.row == self.column == 9, False, {}


class RoomOfArrays(Room):
    observation_space = spaces.Box(0, 9, (2,), np.int64)

    def look(self) -> Any:
        return np.array([self.row, self.column])


class RoomOfFloats(Room):
    observation_space = spaces.Box(0, 9, (2,), np.float32)

    def look(self) -> Any:
        return np.array([self.row, self.column], np.float32)


def bare_loop(name: str) -> Callable[[], None]:
    env = gymnasium.make(name)
    actions = random.Random(0).choices(range(env.action_space.n), k=STEPS)  # type: ignore[attr-defined]
    env.reset(seed=0)

    def play() -> None:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return play


def training(name: str) -> Callable[[], None]:
    run = rlstudio.load(Experiment(), {"environment.name": name, "model.kind": "table"})
    run.advance(100)
    return lambda: run.advance(STEPS)


class Unchecked(World):
    """The least that a world can be: it steps Room and reads its state, with no check or record."""

    def __init__(self, like: World) -> None:
        super().__init__(like.layout, like.random)
        self.env = Room()

    def reset(self) -> None:
        self.observation[0], self.terminated = self.env.reset()[0], False

    def step(self, action: int) -> float:
        self.observation[0], reward, terminated, _, _ = self.env.step(action)
        if terminated:
            self.terminated = True
        return reward


def ceiling() -> Callable[[], None]:
    run = rlstudio.load(Experiment(), {"environment.name": "Room-v0", "model.kind": "table"})
    learner = run.experiment.rule.learner(run.experiment, Unchecked(run.learner.world))
    learner.configure(run.experiment)
    return lambda: learner.advance(learner.clock.steps + STEPS, NEVER, NEVER)


def speed(play: Callable[[], None]) -> float:
    """Steps for each second of processor time, at the best of several tries."""
    best = 0.0
    for _ in range(REPEATS):
        start = time.process_time()
        play()
        best = max(best, STEPS / (time.process_time() - start))
    return best


def main() -> None:
    pin_to_one_core()
    for kind in (Room, RoomOfArrays, RoomOfFloats):
        gymnasium.register(f"{kind.__name__}-v0", kind, max_episode_steps=200)
    print(f"{'steps/s':26}{'bare loop':>12}{'training':>12}{'share':>8}")
    for name in ("Room-v0", "RoomOfArrays-v0", "RoomOfFloats-v0", "CliffWalkingSlippery-v1"):
        bare, ours = speed(bare_loop(name)), speed(training(name))
        print(f"{name:26}{bare:12,.0f}{ours:12,.0f}{ours / bare:8.0%}")
    bare, most = speed(bare_loop("Room-v0")), speed(ceiling())
    print(f"{'Room, with no safeguards':26}{bare:12,.0f}{most:12,.0f}{most / bare:8.0%}")


if __name__ == "__main__":
    main()

"""Kills a process in the middle of saving. Run as a script, this is that process."""

import random
import subprocess
import sys
import time

import rlstudio


def survives_a_kill(seed, folder):
    """The file must still open, and hold a state that the run really had."""
    path = folder / "killed.rlrun"
    with subprocess.Popen([sys.executable, __file__, path], stdout=subprocess.PIPE) as saver:
        assert saver.stdout.readline()
        time.sleep(random.Random(seed).uniform(0, 0.1))
        saver.kill()
    saved, again = rlstudio.load(path), rlstudio.load("examples/cartpole-dqn.toml")
    again.advance(saved.steps)
    assert saved.steps >= 2000
    assert saved.q_values([0] * 4).tolist() == again.q_values([0] * 4).tolist()
    return True


if __name__ == "__main__":
    run = rlstudio.load("examples/cartpole-dqn.toml")
    run.advance(2000)
    for _ in range(1000):
        run.save(sys.argv[1])
        print(flush=True)
        run.advance(1)

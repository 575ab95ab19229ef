"""Trains `pong-dqn`, and says when it first wins on average and how it ends. Needs the atari extra.

Times are the clock's. The run is the same on one core and on two.
It wins on average once its last ten training games do, exploration and sticky actions included.
"""

import argparse
import time

import rlstudio

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1006)
    parser.add_argument("--one-core", action="store_true", help="the emulator does not work ahead")
    args = parser.parse_args()
    run = rlstudio.load("pong-dqn", {"seed": args.seed})
    if args.one_core:
        run.learner.world.foresight = None
    run.compile()
    start, has_won = time.perf_counter(), False

    def report(what: str) -> None:
        print(f"step {run.steps:,}, {time.perf_counter() - start:.0f} s: {what}", flush=True)

    while run.status == "running":
        run.train(5000)
        mean = run.curves()["return"].values[-10:].mean()
        if mean > 0 and not has_won:
            has_won = True
            report("wins on average")
        if run.steps % 50_000 == 0:
            report(f"last ten games {mean:+.1f}")
    print(f"{run.evaluate(20).mean_return:+.2f} over 20 games")

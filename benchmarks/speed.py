"""Training speed of the three examples beside their peers, and of every rule, on one core."""

import statistics
import time

from inputs import slippery_grid
from measure import EXAMPLES, command_result, parser_with_peers, peer_speed, pin_to_one_core

import rlstudio
from rlstudio.experiment.rules import RULES

PEERS = {"cartpole-dqn": "jax", "taxi-table": "table", "mountaincar-tiles": "tiles"}
REPEATS = 5


def through_the_api(source: object, changes: dict[str, object], seconds: float = 0.0) -> float:
    """Steps a second over the budget, or else for about this long."""
    run = rlstudio.load(source, changes)
    run.compile()
    start = time.perf_counter()
    if not seconds:
        run.train()
    while time.perf_counter() - start < seconds and run.status not in ("diverged", "converged"):
        run.advance(max(run.steps // 4, 1))
    return run.steps / (time.perf_counter() - start)


def through_the_command_line(source: object) -> float:
    result = command_result("run", source)
    return result["steps"] / result["seconds"]


def main() -> None:
    args = parser_with_peers(__doc__).parse_args()
    pin_to_one_core()
    print(f"{'steps/s, median of 5':28}{'command line':>14}{'API':>14}{'peer':>10}{'ratio':>8}")
    for name, peer in PEERS.items():
        source = EXAMPLES / f"{name}.toml"
        command = statistics.median(through_the_command_line(source) for _ in range(REPEATS))
        api = statistics.median(through_the_api(source, {}) for _ in range(REPEATS))
        theirs = peer_speed(args, peer)
        print(f"{name:28}{command:14,.0f}{api:14,.0f}{theirs:10,.0f}{command / theirs:8.1f}")

    print(f"\n{'steps/s with a table':28}{'Taxi':>14}{'100x100 grid':>14}")
    sources = EXAMPLES / "taxi-table.toml", slippery_grid(100 * 100, seed=0)
    for rule in RULES:
        speeds = []
        for source in sources:
            try:
                speeds.append(f"{through_the_api(source, {'learner.rule': rule}, 0.3):14,.0f}")
            except rlstudio.InputError as error:
                speeds.append(f"  refused: {error}")
        print(f"{rule:28}{''.join(speeds)}")

    result = command_result("run", "blackjack-monte-carlo", "--set", "episodes=500000")
    print(f"\n500,000 Blackjack episodes, with evaluation: {result['seconds']:.2f} s")


if __name__ == "__main__":
    main()

"""How strong self-play gets: each AlphaZero preset untrained, and after its budget or time."""

import argparse
import time
from collections import Counter

import rlstudio
from rlstudio.engine.matches import GamePlayer
from rlstudio.engine.run import Run
from rlstudio.kernels.random import Random
from rlstudio.methods.search.mcts import fixed_uct
from rlstudio.worlds.games.world import make_game

GOALS = {"tic-tac-toe": (20, 0), "connect-four": (300, 2000), "go": (300, 1000)}
"""The seconds allowed, and the simulations of the UCT to beat."""


def judged(run: Run, opponent: int, games: int) -> str:
    environment, own, player = run.experiment.environment, run.agent.chooser(), run.player  # type: ignore[attr-defined]
    assert isinstance(player, GamePlayer)
    if not opponent:
        return f"{player.lines_lost(own, lambda: None)} lines lost"
    uct, game, results = fixed_uct(environment, opponent), make_game(environment), Counter[float]()
    for number in range(games):
        side, random = 1 + number % 2, Random(number, "benchmark")
        game.start()
        while not game.over:
            game.play((own if game.player == side else uct).choose(game, random).move)
        results[game.result_for(side)] += 1
    tally = (
        f"wins {results[1] / games:.1%} and draws {results[0] / games:.1%} against UCT {opponent:,}"
    )
    return f"opens {game.move_names[run.choose([])]}, {tally}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", nargs="+", choices=GOALS, default=[*GOALS])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1002, 1003, 1004])
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--cpu", action="store_true", help="count processor time, not the clock's")
    args = parser.parse_args()
    clock = time.process_time if args.cpu else time.perf_counter
    for world in args.worlds:
        seconds, opponent = GOALS[world]
        for seed in args.seeds:
            run = rlstudio.load(f"{world}-alphazero", {"seed": seed})
            print(f"{world}, seed {seed}, untrained: {judged(run, opponent, args.games)}")
            started = clock()
            while run.status == "running" and clock() - started < seconds:
                run.train(200)
            spent = f"{run.steps:,} moves in {clock() - started:.0f} s"
            print(f"  after {spent}: {judged(run, opponent, args.games)}", flush=True)


if __name__ == "__main__":
    main()

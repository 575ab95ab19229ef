"""Solves a 100×100 slippery grid at discount 0.99, beside pymdptoolbox on sparse matrices.

python benchmarks/planning.py
"""

import copy
import resource
import time
import warnings
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from inputs import slippery_grid
from measure import pin_to_one_core

import rlstudio
from rlstudio.engine.run import Run
from rlstudio.worlds.table import TransitionTable

T = TypeVar("T")
SIDE, DISCOUNT, TOLERANCE = 100, 0.99, 1e-6
REPEATS = 5  # the sweeps take the best of these


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def build(rule: str, side: int, seed: int) -> Run:
    return rlstudio.load(slippery_grid(side**2, seed, rule=rule, tolerance=TOLERANCE))


def peer(table: TransitionTable) -> tuple[np.ndarray, int, float, float]:
    """Its values and sweeps, and its seconds to set up and to sweep."""
    from mdptoolbox.mdp import ValueIteration
    from scipy import sparse

    states, actions = table.allowed.shape
    entries = table.probability, (table.pair, table.next_state)
    by_pair = sparse.csr_matrix(entries, (states * actions, states))
    matrices = [by_pair[action::actions] for action in range(actions)]
    # It stops when a sweep's changes span less than epsilon (1 - discount) / discount.
    epsilon = TOLERANCE * DISCOUNT / (1 - DISCOUNT)
    with warnings.catch_warnings(action="ignore"):
        solver, set_up = timed(
            lambda: ValueIteration(matrices, table.expected_reward, DISCOUNT, epsilon)
        )
    spares = [copy.deepcopy(solver) for _ in range(REPEATS - 1)]
    sweeping = min(timed(each.run)[1] for each in [solver, *spares])
    return np.array(solver.V), solver.iter, set_up, sweeping


def report(rule: str) -> tuple[Run, float, float]:
    build(rule, 4, 0).train()
    run, set_up = timed(lambda: build(rule, SIDE, len(rule)))
    seconds = float("inf")
    for _ in range(REPEATS):
        run.rewind(0)
        seconds = min(seconds, timed(run.train)[1])
    assert run.status == "converged"
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{rule}: {seconds:.3f} s for {run.steps} steps, after {set_up:.3f} s of set-up", end="; "
    )
    print(f"process peak {megabytes:.0f} MB")
    return run, set_up, seconds


def main() -> None:
    pin_to_one_core()
    run, own_set_up, seconds = report("value-iteration")
    report("modified-policy-iteration")
    report("policy-iteration")
    assert run.layout.table
    values, sweeps, set_up, sweeping = peer(run.layout.table)
    ours = run.agent.assess(np.arange(SIDE**2)[:, None]).values
    print(f"pymdptoolbox: {sweeping:.3f} s for {sweeps} sweeps, after {set_up:.1f} s of set-up")
    print(f"largest difference in value: {np.abs(values - ours).max():.1g}")
    print(f"value iteration: {sweeping / seconds:.1f}× its sweeps alone", end=", ")
    print(f"{(set_up + sweeping) / (own_set_up + seconds):.0f}× its whole time")


if __name__ == "__main__":
    main()

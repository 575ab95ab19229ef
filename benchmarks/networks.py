"""DQN on CartPole with each activation, on torch, and over a grid of widths and batch sizes."""

import argparse
import statistics
import time

from measure import EXAMPLES, parser_with_peers, peer_speed, pin_to_one_core

from rlstudio.engine.run import Run
from rlstudio.experiment.keys import changed
from rlstudio.models.activations import ACTIVATIONS
from rlstudio.storage.experiments import read_experiment

CORNERS = [(8, 8), (8, 128), (37, 13), (64, 32), (129, 33), (256, 8), (256, 64), (256, 128)]
WIDTHS, BATCHES = (8, 17, 37, 64, 100, 128, 129, 201, 256), (8, 13, 33, 64, 128)


def speed(width: int = 64, batch: int = 32, activation: str = "relu", **model: str) -> float:
    """Steps a second in the DQN example, once its updates have begun."""
    layers = [{"units": width, "activation": activation}] * 2
    changes = {"model.layers": layers, "replay.batch_size": batch, "learner.learning_rate": 1e-3}
    changes |= {f"model.{name}": value for name, value in model.items()}
    run = Run(changed(read_experiment(EXAMPLES / "cartpole-dqn.toml"), changes))
    run.advance(600)
    first, start = run.steps, time.perf_counter()
    while time.perf_counter() - start < 0.6 and run.status != "diverged":
        run.advance(500)
    return (run.steps - first) / (time.perf_counter() - start)


def compare(args: argparse.Namespace, peer: str, width: int, batch: int, **model: str) -> None:
    turns = [
        (speed(width, batch, **model), peer_speed(args, peer, "--width", width, "--batch", batch))
        for _ in range(args.turns)
    ]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    shape = " ".join([f"{width}-{width}, batch {batch}", *model.values()])
    print(f"{shape:26}{ours:12,.0f}   {peer} {theirs:9,.0f}   {ours / theirs:.2f}x", flush=True)


if __name__ == "__main__":
    parser = parser_with_peers(__doc__)
    parser.add_argument("--grid", action="store_true", help="45 shapes instead of 8")
    parser.add_argument("--shape", nargs=2, type=int, metavar=("WIDTH", "BATCH"), help="only this")
    parser.add_argument("--turns", type=int, default=1, help="take the median of this many")
    args = parser.parse_args()
    pin_to_one_core()
    print("Steps a second")
    if args.shape:
        compare(args, "jax", *args.shape)
        raise SystemExit
    for name in ACTIVATIONS:
        print(f"{name:26}{speed(activation=name):12,.0f}", flush=True)
    compare(args, "sb3", 64, 32, backend="torch")
    for shape in [(w, b) for w in WIDTHS for b in BATCHES] if args.grid else CORNERS:
        compare(args, "jax", *shape)

"""What each pass through a compiled network costs, called from a kernel, on random inputs.

Each figure is the least CPU time of many short samples, so other work disturbs it little.
"""

import argparse
import math
import time

import numpy as np
from convolution import ARCADE

from rlstudio.experiment.model import Model
from rlstudio.kernels.compiler import kernel
from rlstudio.kernels.part import Part
from rlstudio.models.layered import Network
from rlstudio.models.network import make_network
from rlstudio.models.rows import Inputs, Rows
from rlstudio.storage.presets import read_preset

PASSES = ("one row", "forward", "backward", "to inputs", "step", "follow")


class Repeater(Part):
    network: Network
    target: Network
    one: Rows
    batch: Rows

    @kernel
    def repeat(self, which: int, times: int) -> None:
        for _ in range(times):
            if which == 0:
                self.network.evaluate(self.one)
            elif which == 1:
                self.network.forward(self.batch)
            elif which == 2:
                self.network.backward(self.batch)
            elif which == 3:
                self.network.backward_to_inputs(self.batch)
            elif which == 4:
                self.network.step(1e-9)
            else:
                self.target.follow(self.network, 0.005)

    def microseconds(self, which: int, times: int) -> float:
        best = math.inf
        for _ in range(40):
            start = time.thread_time()
            self.repeat(which, times)
            best = min(best, time.thread_time() - start)
        return 1e6 * best / times


def report(name: str, takes: tuple[int, ...], layers: object, outputs: int, batch: int) -> None:
    size, timer, random = math.prod(takes), Repeater(), np.random.default_rng(0)
    inputs = Inputs(size, size, size, True, True, takes if len(takes) > 1 else ())
    timer.network = network = make_network(Model(layers=layers), inputs, outputs, batch, 0)
    timer.target = network.frozen()
    timer.one, timer.batch = Rows(1, inputs, outputs), Rows(batch, inputs, outputs)
    for rows in (timer.one, timer.batch):
        rows.amounts[:] = random.normal(size=rows.amounts.shape) / network.input_scale
        rows.gradient[:] = random.normal(size=rows.gradient.shape)
    products = batch * network.architecture.products
    times = [
        timer.microseconds(which, int(3e7 / products) + 1)
        if kind != "to inputs" or network.takes_vectors
        else math.nan
        for which, kind in enumerate(PASSES)
    ]
    print(f"{name:28}{''.join(f'{t:11.2f}' for t in times)}{products / times[1] / 1e3:11.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--widths", type=int, nargs="+", default=[32, 50, 64, 100])
    widths = parser.parse_args().widths
    print("Microseconds, then the forward pass's billions of multiply-adds a second, zeros too")
    print(" " * 28 + "".join(f"{kind:>11}" for kind in PASSES))
    for activation, outputs, batch in (("tanh", 2, 128), ("relu", 1, 100)):
        for width in widths:
            layers = [{"units": width, "activation": activation}] * 2
            report(f"{width}-{width} {activation}, batch {batch}", (4,), layers, outputs, batch)
    for width, batch in ((64, 32), (512, 64)):
        report(f"DQN {width}-{width}, batch {batch}", (4,), [{"units": width}] * 2, 2, batch)
    report("arcade, batch 32", (4, 10, 10), ARCADE["model.layers"], 3, 32)
    for name, side, actions in (("pong-dqn", 40, 6), ("pong-dqn-2015", 84, 6)):
        report(f"{name}, batch 32", (4, side, side), read_preset(name).model.layers, actions, 32)

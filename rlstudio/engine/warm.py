"""Compiles ahead, so that a later process finds its kernels in the cache."""

import importlib
import re
from collections.abc import Iterator

from rlstudio.engine.run import Run
from rlstudio.experiment.experiment import Experiment
from rlstudio.kernels.methods import Method
from rlstudio.kernels.part import Part
from rlstudio.paths import PACKAGE

_DEFINES_KERNEL = re.compile(rb"^ *@\w*kernel\b", re.MULTILINE)


def warm_up(experiment: Experiment) -> None:
    """Compile, or load, all that training, evaluating and showing this experiment call."""
    run = Run(experiment)
    run.compile()
    run.advance(1)
    run.player.play(run.agent, 0)
    run.snapshot().agent.assess(run.learner.world.observation[None])


def every_kernel() -> list[Method]:
    """The compiled methods of all parts. Compiling them runs none, so any CPU can be the target."""
    for path in sorted(PACKAGE.rglob("*.py")):
        if _DEFINES_KERNEL.search(path.read_bytes()):
            name = path.relative_to(PACKAGE.parent).with_suffix("")
            importlib.import_module(".".join(name.parts))
    methods = (method for part in _subclasses(Part) for method in part._methods.values())
    return [method for method in dict.fromkeys(methods) if method.is_compiled]


def _subclasses(part: type[Part]) -> Iterator[type[Part]]:
    for subclass in part.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
